import { expect, test } from "./analyst";

const FLOWS = 'ResetColumn "flows.cols"; Input "flows.csv"\n';

test("charts pick their own axes, and say what they leave out", async ({ analyst, page }) => {
  await analyst.uploadExamples("traffic/flows.csv", "traffic/flows.cols");
  await analyst.run("Select 'no numbers'");
  await analyst.button("Chart").click();
  await expect(page.getByText("A chart needs a column of numbers")).toBeVisible();

  const charts = {
    "Count * as n group by app": "Bar chart of n by app",
    "Count * as n group by port": "Bar chart of n by port",
    "Count * as n group by protocol, site": "Bar chart of n by site for each protocol",
    "Count * as n group by hour(start_time) as h order by h": "Line chart of n by h",
    "Count * as n group by site, hour(start_time) as h": "Line chart of n by h for each site",
    "Count * as n group by site, date_trunc('hour', start_time) as t": "Line chart of n by t for each site",
    "Count protocol = 'TCP' as tcp, protocol = 'UDP' as udp": "Bar chart of tcp, udp",
    "Count protocol = 'TCP' as tcp, protocol = 'UDP' as udp group by site": "Bar chart of tcp, udp by site",
    "Process sum(down_bytes) as bytes, count(*) as n group by site": "Bar chart of bytes by site",
    "Count * as n group by server": "Bar chart of n by server",
  };
  for (const [query, name] of Object.entries(charts)) {
    await analyst.run(FLOWS + query);
    await expect(page.locator("canvas"), query).toHaveAccessibleName(name);
  }
  await expect(page.getByText("leaves out all bars after the first 100")).toBeVisible();
});

test("bars are as tall as their values, and the axes can be changed", async ({ analyst, page }) => {
  await analyst.upload({ "a.csv": "name,kind,n\na,x,100\nb,y,25\nc,z,50\n" });
  await analyst.open("a.csv");
  await analyst.button("Chart").click();

  /** Of each run of coloured columns of pixels, as a percentage of the first. */
  const heights = () =>
    page.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
      const { width, height } = canvas;
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, width, height).data ?? [];
      const isColoured = (at: number) => (pixels[4 * at + 2] ?? 0) - (pixels[4 * at] ?? 0) > 130;
      const columns = Array.from(
        { length: width },
        (_, x) => Array.from({ length: height }, (_, y) => y * width + x).filter(isColoured).length,
      );
      const bars = columns.filter((_, x) => columns[x - 10] && !columns[x - 11] && columns[x + 10]);
      return bars.map((bar) => 5 * Math.round((20 * bar) / (bars[0] ?? 1)));
    });
  await expect.poll(heights).toEqual([100, 25, 50]);

  await page.getByLabel("Along").selectOption("kind");
  await analyst.button("Lines").click();
  await expect(page.locator("canvas")).toHaveAccessibleName("Line chart of n by kind");
});
