import { expect, test } from "./analyst";

test("a file or column of any name is read, and no other", async ({ analyst }) => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: QL would take it for a parameter
  const names = [`a "b" 'c'.csv`, "*.csv", "[1].csv", "${day}.csv", "50% #1?&+.csv", "流量.csv", "-", "a\\b.csv"];
  await analyst.upload(Object.fromEntries(names.map((name, at) => [name, `at,twice\n${at},${2 * at}\n`])));
  for (const [at, name] of names.entries()) {
    await analyst.open(name);
    await analyst.expectRows([[`${at}`, `${2 * at}`]]);
  }

  const columns = ["unit `price`", "where", "records", "a.b"];
  await analyst.upload({ "odd.csv": `${columns},n\nw,x,y,z,1\n` });
  await analyst.open("odd.csv");
  for (const [at, column] of columns.entries()) {
    await analyst.open(column);
    await analyst.expectRows([["wxyz".charAt(at), "1"]]);
  }
});

test("a column that is spelled in its own way gets the summary of its type", async ({ analyst }) => {
  await analyst.upload({ "spelled.csv": `at,cost\n31/01/2027 10:05,"1,200"\n31/01/2027 10:15,"2,400.5"\n` });
  await analyst.open("spelled.csv");
  await analyst.open("at");
  await expect(analyst.editor).toContainText("date_trunc('hour'");
  await analyst.open("cost");
  await expect(analyst.editor).toContainText("sum(cost)");
});

test("a click on a column keeps the options that were typed for its file", async ({ analyst }) => {
  const options = "with (null = ('none', ')'), comment = 'x')";
  await analyst.upload({ "marks.csv": "app,n\nweb,1\nweb,2\nxmpp,9\nweb,3\nweb,4\n" });
  await analyst.open("marks.csv");
  await analyst.run(`Input 'marks.csv' ${options}; Count *`);
  await analyst.open("app");
  await expect(analyst.editor).toContainText(`Input "marks.csv" ${options}`);
  await analyst.expectRows([["web", "4"]]);
});

test("a dropped file is uploaded, and replacing or deleting one asks first", async ({ analyst, page }) => {
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["n\n1\n"], "a.csv"));
    return transfer;
  });
  await analyst.editor.dispatchEvent("dragenter", { dataTransfer });
  await expect(page.getByText("Drop to upload")).toBeVisible();
  await analyst.editor.dispatchEvent("drop", { dataTransfer });
  const held = async () => `${(await analyst.download(() => analyst.act("Download", "a.csv"))).content}`;
  expect(await held()).toBe("n\n1\n");

  await analyst.choose({ "a.csv": "n\n2\n" });
  await analyst.button("Cancel").click();
  expect(await held()).toBe("n\n1\n");
  await analyst.choose({ "a.csv": "n\n333\n" });
  await analyst.button("Replace").click();
  await expect(page.getByRole("region", { name: "Files" })).toContainText("6 B");

  await analyst.act("Delete", "a.csv");
  await page.keyboard.press("Escape");
  expect(await held()).toBe("n\n333\n");
  await analyst.act("Delete", "a.csv");
  await analyst.button("Delete").click();
  await expect(page.getByText("No files yet")).toBeVisible();
});

test("a slow upload shows its progress, and can be stopped", async ({ analyst, page }) => {
  const browser = await page.context().newCDPSession(page);
  await browser.send("Network.enable");
  await browser.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: 0,
    downloadThroughput: -1,
    uploadThroughput: 100_000,
  });
  await analyst.choose({ "slow.csv": "1\n".repeat(5_000_000) });
  const progress = page.getByRole("progressbar", { name: "Uploading slow.csv" });
  await expect(progress).toHaveAttribute("value", /^[1-9]/);
  await analyst.button("Stop uploading").click();
  await expect(progress).toBeHidden();
  await page.reload();
  await expect(page.getByText("No files yet")).toBeVisible();
});

test("a saved script opens again, and what a script writes is listed", async ({ analyst, page }) => {
  const script = 'Select 1 as n tofile "reports/one.csv"';
  await analyst.run(script);
  await analyst.button("Save this script").click();
  await page.getByLabel("Name").fill("daily");
  await page.keyboard.press("Enter");
  await analyst.button("reports").click();
  await analyst.open("one.csv");
  await analyst.button("daily.ql").click();
  await expect(analyst.editor).toHaveText(script);
});

test.describe("with little room", () => {
  test.use({ quotas: "--disk 1MiB" });

  test("an upload that does not fit says why", async ({ analyst, page }) => {
    await analyst.choose({ "big.csv": "1\n".repeat(10_000_000) });
    await expect(page.getByText(/Could not upload big.csv: .*quota/)).toBeVisible();
  });
});
