// Picks a chart's axes from a result's types and values.

import type { Column, Row } from "../api/types";
import { isInteger, isMeasure, isNumber, isTime } from "../ql/types";

/** Columns are given by their places. */
export interface Plan {
  kind: "bar" | "line";
  /** Without one, rows are told apart by their numbers. */
  x: number | null;
  y: number[];
  /** Gives a series for each of its values. */
  split: number | null;
}

export const MOST_SERIES = 10;
/** A measure that is this many times smaller than another would lie flat on their common axis. */
const FLAT = 30;
/** Raw records share a time now and then, which does not make them series. */
const NEARLY_ALL = 0.9;

export function planFor(columns: Column[], rows: Row[]): Plan | null {
  const where = (test: (column: Column) => boolean) => columns.flatMap((column, at) => (test(column) ? [at] : []));
  const distinct = (...places: number[]) =>
    new Set(rows.map((row) => JSON.stringify(places.map((at) => row[at])))).size;
  const numbers = where(isNumber);
  const [firstNumber] = numbers;
  if (firstNumber === undefined) return null;

  // Group keys come first, so a leading number is one if the other keys do not tell the rows apart.
  const labels = where((column) => !isNumber(column));
  const repeats = where(isInteger).includes(firstNumber) && distinct(firstNumber) < rows.length;
  const isKey = labels.length ? repeats && distinct(...labels) < rows.length : rows.length > 1;
  const numericKey = isKey && numbers.length > 1 ? firstNumber : undefined;
  const varied = labels.filter((at) => distinct(at) > 1);
  const x =
    where(isTime).find((at) => varied.includes(at)) ??
    numericKey ??
    varied.toSorted((a, b) => distinct(b) - distinct(a))[0] ??
    labels[0] ??
    null;

  const needsSplit = x !== null && distinct(x) < NEARLY_ALL * rows.length;
  const split = varied.find((at) => needsSplit && at !== x && distinct(x, at) === rows.length) ?? null;

  const others = numbers.filter((at) => at !== x);
  const measures = where(isMeasure).filter((at) => at !== x);
  const candidates = measures.length ? measures : others;
  const peaks = candidates.map((at) => rows.reduce((peak, row) => Math.max(peak, Math.abs(Number(row[at])) || 0), 0));
  const [lead = 0] = peaks;
  const alike = peaks.map((peak) => rows.length === 1 || (peak <= lead * FLAT && lead <= peak * FLAT));
  const y = candidates.filter((_, nth) => alike[nth]).slice(0, split === null ? MOST_SERIES : 1);

  const rises = (at: number) => rows.every((row, nth) => !nth || Number(row[at]) >= Number(rows[nth - 1]?.[at]));
  const isSeries =
    x !== null &&
    distinct(x) > 2 &&
    (where(isTime).includes(x) || (x === numericKey && distinct(x) > 12 && (split !== null || rises(x))));
  return { kind: isSeries || (x === null && rows.length > 50) ? "line" : "bar", x, y, split };
}
