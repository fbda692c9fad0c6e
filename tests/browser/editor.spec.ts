import { expect, test } from "./analyst";

test("an error is marked in place while typing, and explained on running", async ({ analyst, page }) => {
  await analyst.upload({ "a.csv": "app,bytes\nweb,1\n" });
  // Characters of two to four bytes come before it.
  const script = "# é 流量 😀\nSelect byts from 'a.csv'";
  await analyst.write(script);
  const mark = page.locator(".cm-lintRange-error");
  await expect(mark).toHaveText("byts");
  await expect(page.locator(".cm-content .ql-statement")).toHaveText("Select");

  await analyst.run(script, "Failed");
  await expect(page.getByRole("alert")).toContainText("Did you mean bytes?");
  await page.getByRole("button", { name: "Line 2" }).click();
  await page.keyboard.insertText("bytes");
  await expect(mark).toBeHidden();
});

test("files, columns, functions and keywords are completed", async ({ analyst, page }) => {
  await analyst.upload({ 'my "flows".csv': "unit price,app\n3,web\n4,web\n" });
  await analyst.editor.click();
  async function complete(typed: string, offered: RegExp) {
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: offered }).click();
  }
  await complete("inp", /^Input/);
  await complete(' "my', /flows/);
  await page.keyboard.press("End");
  await complete("\nproc", /^Process/);
  await complete(" medi", /^median/);
  await complete("uni", /^unit price/);
  await page.keyboard.press("End");
  await complete(" gro", /^group/);
  await complete(" by ap", /^app ?string/);
  await expect(page.locator(".cm-line")).toHaveText([
    'Input "my ""flows"".csv"',
    "Process median(`unit price`) group by app",
  ]);
  await analyst.finish(() => analyst.button("Run").click());
  await analyst.expectRows([["web", "3.5"]]);
});

test("a parameter gets a field, and its value is never read as QL", async ({ analyst, page }) => {
  await analyst.run("Param greeting = 'hello' # not $this\nSelect $greeting as a, $Name as b, '$nor' as c", "Failed");
  await expect(page.getByRole("alert")).toContainText("Fill it in below the script");
  const fields = page.getByRole("group", { name: "Parameters" }).getByRole("textbox");
  await expect(fields).toHaveCount(2);
  await expect(fields.first()).toHaveAttribute("placeholder", "'hello'");
  await fields.last().fill("'; Select 2 --");
  await analyst.finish(() => page.keyboard.press("ControlOrMeta+Enter"));
  await analyst.expectRows([["hello", "'; Select 2 --", "$nor"]]);

  // The server refuses a value that the script does not mention.
  await analyst.run("Select 1");
});

test("a script that a click replaces can be brought back", async ({ analyst }) => {
  await analyst.upload({ "a.csv": "n\n1\n" });
  await analyst.write("Select 'half done'");
  await analyst.open("a.csv");
  await analyst.button("Bring it back").click();
  await expect(analyst.editor).toHaveText("Select 'half done'");
});
