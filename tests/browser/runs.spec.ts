import { expect, test } from "./analyst";

test("a long run shows progress, outlasts a lost connection, and is cancelled", async ({ analyst, page }) => {
  await analyst.upload({ "ones.csv": `k,n\n${"1,2\n".repeat(300_000)}` });
  await analyst.run('Process max(md5(concat(n, b.n))) from "ones.csv" join "ones.csv" as b on k = b.k', "Running");
  await expect(page.getByRole("progressbar", { name: "Progress" })).toBeVisible();

  await page.context().setOffline(true);
  await expect(page.getByText("Trying again")).toBeVisible();
  await page.context().setOffline(false);
  await expect(page.getByText("Running…")).toBeVisible();

  await analyst.button("Cancel").click();
  await expect(analyst.status).toHaveText("Cancelled");
  await analyst.run("Select 1");
});

test("the history brings back a script, its parameters and its results, until it is deleted", async ({
  analyst,
  page,
}) => {
  const script = "Param n = 1; Select $n as first; Select 'b' as second; 1 + 1";
  await analyst.write(script);
  await page.getByLabel("n", { exact: true }).fill("7");
  await analyst.run(script);
  await page.getByLabel("n", { exact: true }).fill("8");
  await analyst.run("Select 'later'");

  await analyst.tab("History").click();
  await page.getByRole("button", { name: "n = 7" }).click();
  await expect(analyst.editor).toHaveText(script);
  await expect(page.getByLabel("n", { exact: true })).toHaveValue("7");
  await analyst.expectRows([["7"]]);
  await analyst.tab("Result 1").press("ArrowRight");
  await analyst.expectRows([["b"]]);
  await analyst.tab("Result 3").click();
  await expect(page.getByRole("tabpanel", { name: "Result 3" })).toHaveText("2");

  await analyst.button("Delete this run").last().click();
  await analyst.button("Delete").click();
  await expect(page.getByRole("tabpanel", { name: "History" }).getByRole("listitem")).toHaveText([/later/]);
  await expect(analyst.tab("Result 3")).toBeHidden();
});

test("a bad row fails a run, and skipping it is noted beside the result", async ({ analyst, page }) => {
  await analyst.upload({ "a.csv": `a,b\n${"1,2\n".repeat(200)}3,4,5\n` });
  await analyst.run('Process sum(b) from "a.csv"', "Failed");
  await expect(page.getByRole("alert")).toContainText("202");
  await analyst.run(`Process sum(b) from "a.csv" with (on_error = 'skip')`);
  await analyst.expectRows([["400"]]);
  await page.getByRole("button", { name: /skipped/i }).click();
  await expect(page.getByRole("tabpanel", { name: /note/ })).toContainText(/skipped/i);
});
