import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, test } from "./analyst";

async function expectNoViolations(page: Page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ preload: false }).analyze();
  expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing amiss in ${colorScheme} colours`, async ({ visitor, tenant, page }) => {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
    await expectNoViolations(page);
    await visitor.signIn(tenant.token);
    await visitor.upload({ "a.csv": "app,n\nweb,1\nmail,\n" });
    await visitor.open("a.csv");
    await expect(page.getByText("NULL")).toBeVisible();
    await expectNoViolations(page);
    await visitor.button("Chart").click();
    await visitor.tab("Help").click();
    await expectNoViolations(page);
    await visitor.tab("History").click();
    await visitor.run("Param a = 1; Select wrong + $a, 'text' # why", "Failed");
    await expectNoViolations(page);
  });
}

test("a narrow window shows the sidebar and the script in turn", async ({ analyst, page }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await analyst.button("Data").click();
  await analyst.upload({ "a.csv": "app,n\nweb,1\n" });
  await analyst.open("a.csv");
  await expect(analyst.button("Upload")).toBeHidden();
  await expect(analyst.button("Download as Excel")).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
