// How wide the grid's columns are, and which of them a scroll position shows.

import type { Result } from "../api/types";
import { isMeasure } from "../ql/types";

/** In characters. Longer text is cut short in the grid, and shown whole below it when its cell is chosen. */
export const LONGEST = 80;
const LONGEST_TYPE = 14;
/** What the spaces between groups of digits add. */
const GROUPING = 1.15;
const PADDING = 26;
const MARGIN = 300;

/** In characters of a fixed-width font, where those of East Asia take two. */
export const breadth = (text: string) =>
  text.length + (text.slice(0, LONGEST).match(/[\u2e80-\ud7a3\uff01-\uff60]/g)?.length ?? 0);

export function characterWidth(element: Element) {
  const context = document.createElement("canvas").getContext("2d");
  if (!context) return 0;
  const { fontSize, fontFamily } = getComputedStyle(element);
  context.font = `${fontSize} ${fontFamily}`;
  return context.measureText("0").width;
}

export class Tracks {
  /** The width of the rows' numbers, which stay in place. */
  private readonly gutter: number;
  private readonly columns: { start: number; end: number }[] = [];

  /** `lengths` has the characters of each column's longest value, and `character` the pixels of one. */
  constructor({ columns, rows }: Result, lengths: number[], character: number) {
    const pixels = (characters: number) => Math.ceil(Math.min(characters, LONGEST) * character) + PADDING;
    this.gutter = pixels(`${rows}`.length);
    columns.forEach((column, at) => {
      const values = (lengths[at] ?? 0) * (isMeasure(column) ? GROUPING : 1);
      const start = this.columns.at(-1)?.end ?? 0;
      this.columns.push({
        start,
        end: start + pixels(Math.max(values, breadth(column.name), Math.min(column.type.length, LONGEST_TYPE))),
      });
    });
  }

  /** The columns to draw, and a CSS template for them, with room for the others on either side. */
  drawn(scrollLeft: number, window: number) {
    const near = this.columns
      .map((column, at) => ({ ...column, at }))
      .filter(({ start, end }) => end > scrollLeft - MARGIN && start < scrollLeft + window + MARGIN);
    const after = (this.columns.at(-1)?.end ?? 0) - (near.at(-1)?.end ?? 0);
    const widths = [this.gutter, near[0]?.start ?? 0, ...near.map(({ start, end }) => end - start), after];
    return { places: near.map(({ at }) => at), template: widths.map((width) => `${width}px`).join(" ") };
  }

  /** The nearest scroll position at which the column is seen. */
  revealing(column: number, scrollLeft: number, window: number) {
    const { start = 0, end = 0 } = this.columns[column] ?? {};
    return Math.min(Math.max(scrollLeft, this.gutter + end - window), start);
  }
}
