// A result's rows as points. Nothing is added up here: each point is one cell, and what is left out is said.

import type { Cell, Column, Row } from "../api/types";
import { isNumber, isTime } from "../ql/types";
import { count, counted } from "../ui/format";
import { MOST_SERIES, type Plan } from "./plan";

const MOST_BARS = 100;

export interface Point {
  x: number;
  y: number | null;
  /** The cells' own text, which is exact. */
  label: string;
  value: Cell;
}

export interface Drawing {
  axis: "category" | "time" | "linear";
  /** On a category axis, a point's `x` is a place in these. */
  labels: string[];
  series: { name: string; points: Point[] }[];
  /** What is left out. */
  omissions: string[];
}

/** A row, with its cell on the axis and the cell that names its series. */
interface Keyed {
  row: Row;
  key: Cell;
  group: Cell;
}

/** Times are printed in the script's zone, without an offset. Read and shown as UTC, they stay as printed. */
const instant = (text: string) => Date.parse(text.length > 10 ? `${text.replace(" ", "T")}Z` : text);

function magnitude(cell: Cell | undefined, parse: (text: string) => number = Number) {
  const number = cell ? parse(cell) : Number.NaN;
  return Number.isFinite(number) ? number : null;
}

const shown = (cell: Cell) => (cell === "" ? "(empty)" : (cell ?? "NULL"));

/** In order of appearance. A key that repeats within a series gets a place for each time. */
function categories(rows: Keyed[]) {
  const labels: string[] = [];
  const [places, times] = [new Map<string, number>(), new Map<string, number>()];
  const positions = rows.map(({ key, group }) => {
    const inSeries = JSON.stringify([key, group]);
    times.set(inSeries, (times.get(inSeries) ?? 0) + 1);
    const place = JSON.stringify([key, times.get(inSeries)]);
    if (!places.has(place)) places.set(place, labels.push(shown(key)) - 1);
    return places.get(place) ?? null;
  });
  return { labels, positions };
}

/** A lone row has nothing to run along but its own columns. */
function acrossColumns(places: number[], columns: Column[], row: Row): Drawing {
  const points = places.map((at, x) => ({
    x,
    y: magnitude(row[at]),
    label: columns[at]?.name ?? "",
    value: row[at] ?? null,
  }));
  return {
    axis: "category",
    labels: points.map(({ label }) => label),
    series: [{ name: "value", points }],
    omissions: [],
  };
}

export function drawingOf({ kind, x, y, split }: Plan, columns: Column[], rows: Row[]): Drawing {
  if (x === null && rows.length === 1) return acrossColumns(y, columns, rows[0] ?? []);
  const along = x === null ? undefined : columns[x];
  const axis = kind === "bar" || !along ? "category" : isTime(along) ? "time" : isNumber(along) ? "linear" : "category";
  const keyed = rows.map((row, nth) => ({
    row,
    key: x === null ? `${nth + 1}` : (row[x] ?? null),
    group: split === null ? null : (row[split] ?? null),
  }));
  const { labels, positions } =
    axis === "category"
      ? categories(keyed)
      : { labels: [], positions: keyed.map(({ key }) => magnitude(key, axis === "time" ? instant : Number)) };
  const cutLabels = kind === "bar" ? labels.splice(MOST_BARS) : [];
  const placed = keyed.flatMap((entry, nth) => {
    const position = positions[nth] ?? null;
    return position === null || (kind === "bar" && position >= MOST_BARS) ? [] : [{ ...entry, position }];
  });

  // The largest come first, so that colours do not follow the rows' chance order.
  const groups = [...Map.groupBy(placed, ({ group }) => group)]
    .map(([group, members]) => ({
      group,
      members: members.sort((a, b) => a.position - b.position),
      weight: members.reduce((sum, { row }) => sum + Math.abs(magnitude(row[y[0] ?? 0]) ?? 0), 0),
    }))
    .sort((a, b) => b.weight - a.weight);
  const cutGroups = groups.splice(MOST_SERIES);
  const series = groups.flatMap(({ group, members }) =>
    y.map((at) => ({
      name: [split !== null && shown(group), (split === null || y.length > 1) && columns[at]?.name]
        .filter(Boolean)
        .join(" · "),
      points: members.map(({ row, key, position }) => ({
        x: position,
        y: magnitude(row[at]),
        label: shown(key),
        value: row[at] ?? null,
      })),
    })),
  );

  const placeless = positions.filter((position) => position === null).length;
  const omissions = [
    cutLabels.length > 0 && `all bars after the first ${MOST_BARS}`,
    cutGroups.length > 0 &&
      `the smallest ${count(cutGroups.length)} of ${count(cutGroups.length + MOST_SERIES)} series`,
    placeless > 0 && `${counted(placeless, "row")} with no ${along?.name}`,
  ];
  return { axis, labels, series, omissions: omissions.filter((omission) => omission !== false) };
}
