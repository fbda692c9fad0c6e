import { expect, test } from "./analyst";

test("values are shown exactly, and NULL is unlike any text", async ({ analyst, page }) => {
  await page.setViewportSize({ width: 1600, height: 720 });
  const decimal = "-12345678901234567890123456789012345.670";
  await analyst.run(
    `Select 9007199254740993 as a, cast('${decimal}' as decimal(38,3)) as a, 0.1e0 + 0.2e0 as c, 1 / 0 as d, 'NULL' as e, '' as f, timestamp '2026-03-02 08:00:00.000001' as g`,
  );
  await analyst.expectRows([
    ["9007199254740993", decimal, "0.30000000000000004", "NULL", "NULL", "", "2026-03-02 08:00:00.000001"],
  ]);
  await expect(page.locator(".null")).toHaveCount(1);
  const clipped = await page
    .getByRole("gridcell")
    .evaluateAll((cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length);
  expect(clipped).toBe(0);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("gridcell").first().click();
  await page.keyboard.press("ControlOrMeta+c");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("9007199254740993");
});

test("a long value is shown whole once it is chosen, and an empty result says so", async ({ analyst, page }) => {
  await analyst.run("Select lpad('end', 500, 'x') as long");
  await page.getByRole("gridcell").click();
  await expect(page.getByLabel("The whole value")).toHaveValue("end".padStart(500, "x"));
  await analyst.run("Select 1 as n where false");
  await expect(page.getByText("No rows")).toBeVisible();
});

test("any of 300 columns can be reached, and few are drawn", async ({ analyst, page }) => {
  await analyst.run(`Select ${Array.from({ length: 300 }, (_, at) => `${at} as c${at}`)}`);
  await page.getByRole("gridcell").first().click();
  await page.keyboard.press("End");
  const [cell, heading] = [
    page.getByRole("gridcell", { name: "299" }),
    page.getByRole("columnheader", { name: "c299" }),
  ];
  await expect(cell).toBeInViewport({ ratio: 0.9 });
  expect((await cell.boundingBox())?.x).toBe((await heading.boundingBox())?.x);
  expect(await page.getByRole("gridcell").count()).toBeLessThan(50);
});

test("any of two million rows can be reached, and few are drawn", async ({ analyst, page }) => {
  const rows = 2_000_000;
  await analyst.upload({ "many.csv": `n\n${Array.from({ length: rows }, (_, at) => at + 1).join("\n")}\n` });
  await analyst.run('Select n from "many.csv"');
  await expect(page.getByText("2,000,000 rows")).toBeVisible();
  const [grid, chosen] = [page.getByRole("grid"), page.locator("#chosen-cell")];
  await page.getByRole("gridcell").first().click();
  for (const [key, row] of [
    ["ControlOrMeta+End", rows],
    ["ArrowUp", rows - 1],
    ["ControlOrMeta+Home", 1],
    ["ArrowDown", 2],
  ] as const) {
    await grid.press(key);
    await expect(chosen).toHaveText(`${row}`);
    await expect(chosen).toBeInViewport({ ratio: 0.9 });
  }

  await grid.evaluate((element) => element.scrollTo(0, element.scrollHeight / 2));
  const middle = page.locator("tbody tr").nth(15);
  await expect(middle.getByRole("gridcell")).toHaveText(/^(100\d{4}|999\d{3})$/);
  await expect(middle.getByRole("rowheader")).toHaveText(`${await middle.getByRole("gridcell").textContent()}`);
  await expect(middle).toBeInViewport();
  expect(await page.getByRole("row").count()).toBeLessThan(60);
});
