import { expect, test } from "./analyst";

test("a wrong token is refused, and the right one signs in until signing out", async ({ visitor, tenant, page }) => {
  for (const wrong of ["nonsense", "令牌"]) {
    await visitor.signIn(wrong);
    await expect(page.getByRole("alert")).toContainText("not valid");
  }
  await visitor.signIn(` ${tenant.token} `);
  await expect(page.getByText("No files yet")).toBeVisible();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);

  await visitor.run("Select 6 * 7 as answer");
  await page.reload();
  await expect(visitor.editor).toHaveText("Select 6 * 7 as answer");
  await visitor.expectRows([["42"]]);

  await visitor.button(tenant.name).click();
  await expect(page.getByRole("region", { name: "Usage and quotas" })).toContainText("Runs so far1");
  await visitor.button("Sign out").click();
  await expect(page.getByLabel("Token")).toBeVisible();
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
});

test("staying signed in holds for another tab, and so does signing out", async ({ visitor, tenant, page, server }) => {
  await page.getByLabel("Stay signed in").check();
  await visitor.signIn(tenant.token);
  await expect(visitor.editor).toBeVisible();
  const other = await page.context().newPage();
  await other.goto(server.url);
  await expect(other.getByRole("button", { name: tenant.name })).toBeVisible();
  await visitor.button(tenant.name).click();
  await visitor.button("Sign out").click();
  await expect(other.getByLabel("Token")).toBeVisible();
});

test("a token that stops working leads back to signing in", async ({ analyst, tenant, page, server }) => {
  await expect(page.getByText("No files yet")).toBeVisible();
  server.tenant("remove", tenant.name);
  await analyst.button("Refresh").click();
  await expect(page.getByRole("alert")).toContainText("no longer valid");
});

test("the page allows nothing from elsewhere, and keeps its libraries' notices", async ({ request, server }) => {
  const policyOf = async () => (await request.get(server.url)).headers()["content-security-policy"];
  const policy = await policyOf();
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toMatch(/unsafe|https?:|\*/);
  expect(await policyOf(), "the nonce is new each time").not.toBe(policy);

  const notices = await request.get(`${server.url}/licenses.txt`);
  expect(await notices.text()).toContain("## chart.js");
  const again = await request.get(notices.url(), { headers: { "If-None-Match": `${notices.headers().etag}` } });
  expect(again.status()).toBe(304);
});
