import { expect, test } from "./analyst";
import { cellsOf } from "./workbook";

test("an analyst gets a report with the mouse alone", async ({ analyst, page }) => {
  await analyst.upload({ "visits.csv": "app,bytes\nweb,10\nmail,20\nweb,30\n" });
  await analyst.open("visits.csv");
  await analyst.expectRows([
    ["web", "10"],
    ["mail", "20"],
    ["web", "30"],
  ]);
  await analyst.open("bytes");
  await analyst.expectRows([["10", "20.0", "30", "60"]]);
  await analyst.open("app");
  await analyst.expectRows([
    ["web", "2"],
    ["mail", "1"],
  ]);

  const csv = await analyst.download(() => analyst.button("Download as CSV").click());
  expect([csv.name, `${csv.content}`]).toEqual(["result-1.csv", "app,records\nweb,2\nmail,1\n"]);
  const xlsx = await analyst.download(() => analyst.button("Download as Excel").click());
  expect(cellsOf(xlsx.content)).toEqual({ A1: "app", B1: "records", A2: "web", B2: 2, A3: "mail", B3: 1 });

  await analyst.button("Chart").click();
  await expect(page.getByRole("img", { name: "Bar chart of records by app" })).toBeVisible();
  const picture = await analyst.download(() => analyst.button("Save picture").click());
  expect(`${picture.content.subarray(1, 4)}`).toBe("PNG");
});

test("markup and formulas stay text, in the page and in the workbook", async ({ analyst, page }) => {
  const [script, image] = ["<script>alert(1)</script>", "<img src=x onerror=alert(2)>"];
  await analyst.upload({ [`${image}.csv`]: `${image},n\n${script},1\n=1+1,2\n@SUM(A1),3\n` });
  await analyst.open(`${image}.csv`);
  await analyst.expectRows([
    [script, "1"],
    ["=1+1", "2"],
    ["@SUM(A1)", "3"],
  ]);
  const { content } = await analyst.download(() => analyst.button("Download as Excel").click());
  expect(cellsOf(content)).toMatchObject({ A1: image, A2: script, A3: "=1+1", A4: "@SUM(A1)" });

  await analyst.open(image);
  await analyst.run(`Select cast('${image}' as int)`, "Failed");
  await expect(page.getByRole("alert")).toContainText(image);
  await analyst.tab("History").click();
  await expect(page.getByRole("tabpanel", { name: "History" })).toContainText(image);
  await expect(page.locator("body script, img[onerror]")).toHaveCount(0);
});

test("a column file or a log's name gives the columns", async ({ analyst, page }) => {
  await analyst.uploadExamples("traffic/flows.csv", "traffic/flows.cols", "shop/access.log");
  await analyst.open("flows.csv");
  await analyst.open("start_time");
  await expect(page.getByText("24 rows")).toBeVisible();
  await analyst.open("access.log");
  await analyst.open("method");
  await analyst.expectRows([
    ["GET", "980"],
    ["POST", "212"],
  ]);
});

test("a table is listed once it is made, and a click reads it", async ({ analyst }) => {
  await analyst.upload({ "person.proto": 'syntax = "proto3"; message Person { string name = 1; }' });
  await analyst.run("create table person stored as pb\nInsert into person Select 'Ada' as name");
  await analyst.open("person");
  await analyst.expectRows([["Ada"]]);
  await analyst.open("name");
  await analyst.expectRows([["Ada", "1"]]);
});
