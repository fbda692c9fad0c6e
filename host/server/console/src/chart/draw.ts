// Draws with Chart.js.

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  type Plugin,
  PointElement,
  TimeScale,
  Tooltip,
} from "chart.js";
import "chartjs-adapter-luxon";
import type { Plan } from "./plan";
import type { Drawing, Point } from "./series";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  TimeScale,
  Tooltip,
);

/** Each stands out from both the light and the dark background. */
const COLOURS = [
  "#1795ab",
  "#e8833a",
  "#7b6be0",
  "#4ba353",
  "#d9548c",
  "#bf9b1b",
  "#4a84e0",
  "#a9714b",
  "#d9534a",
  "#84909c",
];
const TIME_FORMATS = {
  millisecond: "HH:mm:ss.SSS",
  second: "HH:mm:ss",
  minute: "HH:mm",
  hour: "HH:mm",
  day: "d MMM",
  month: "MMM yyyy",
};
const LONGEST_LABEL = 32;
const [CHARACTER_PIXELS, LINE_PIXELS, AXIS_PIXELS] = [8, 14, 60];

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });
const shortened = (label = "") => (label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label);

/** Without it, a saved picture would be transparent. */
const background = (colour: string): Plugin => ({
  id: "background",
  beforeDraw({ ctx, width, height }) {
    ctx.save();
    ctx.fillStyle = colour;
    ctx.fillRect(0, 0, width, height);
    ctx.restore();
  },
});

export function draw(
  canvas: HTMLCanvasElement,
  kind: Plan["kind"],
  { axis, labels, series }: Drawing,
  titles: { x: string; y: string },
) {
  const { color, borderColor, backgroundColor, fontFamily } = getComputedStyle(canvas);
  Object.assign(Chart.defaults, { color, borderColor });
  Chart.defaults.font.family = fontFamily;
  const { clientWidth: width, clientHeight: height } = canvas.parentElement ?? canvas;
  const fitIn = (pixels: number) => labels.length * LINE_PIXELS < pixels - AXIS_PIXELS;
  // Long labels are easier to read beside their bars than tilted below them.
  const longest = Math.max(0, ...labels.map((label) => shortened(label).length));
  const isSideways = kind === "bar" && longest * CHARACTER_PIXELS * labels.length > width && fitIn(height);

  const title = (text: string) => ({ display: !!text, text });
  const common = { title: title(titles.x), grid: { display: false } };
  const keyAxis = {
    category: {
      ...common,
      type: "category",
      labels: labels.map(shortened),
      ticks: { autoSkip: kind === "line" || !(isSideways || fitIn(width)) },
    },
    linear: { ...common, type: "linear", bounds: "data", ticks: { format: { useGrouping: false } } },
    time: {
      ...common,
      type: "time",
      adapters: { date: { zone: "utc" } },
      time: { displayFormats: TIME_FORMATS },
      ticks: { major: { enabled: true }, maxRotation: 0, autoSkipPadding: 28 },
    },
  } as const;
  const valueAxis = {
    type: "linear",
    beginAtZero: true,
    title: title(titles.y),
    border: { display: false },
    ticks: { maxTicksLimit: 7, callback: (value: number | string) => compact.format(Number(value)) },
  } as const;

  return new Chart<"bar" | "line", Point[]>(canvas, {
    type: kind,
    data: {
      datasets: series.map(({ name, points }, nth) => ({
        label: name,
        data: isSideways ? points.map((point) => ({ ...point, x: point.y ?? Number.NaN, y: point.x })) : points,
        borderColor: COLOURS[nth % COLOURS.length],
        backgroundColor: COLOURS[nth % COLOURS.length],
        ...(kind === "bar"
          ? { maxBarThickness: 64, borderRadius: 2 }
          : { borderWidth: 1.75, pointRadius: points.length > 60 ? 0 : 2 }),
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      parsing: false,
      locale: "en",
      indexAxis: isSideways ? "y" : "x",
      layout: { padding: 12 },
      interaction: { mode: "nearest", axis: isSideways ? "y" : "x", intersect: false },
      scales: isSideways ? { x: valueAxis, y: keyAxis[axis] } : { x: keyAxis[axis], y: valueAxis },
      plugins: {
        legend: { display: series.length > 1, align: "end", labels: { boxWidth: 10, boxHeight: 10 } },
        tooltip: {
          boxPadding: 4,
          callbacks: {
            title: ([item]) => (item?.raw as Point | undefined)?.label,
            label: ({ dataset, raw }) => `${dataset.label}: ${(raw as Point).value}`,
          },
        },
      },
    },
    plugins: [background(backgroundColor)],
  });
}
