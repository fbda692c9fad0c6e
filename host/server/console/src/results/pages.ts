// The rows of a result that are near the screen. The rest stay on the server.

import { signal } from "@preact/signals";
import { api } from "../api";
import { problemOf } from "../api/http";
import type { Problem, Result, Row } from "../api/types";
import { breadth } from "./tracks";

const PAGE_ROWS = 200;
const PAGES_KEPT = 30;

const pageOf = (row: number) => Math.floor(row / PAGE_ROWS);

export class Pages {
  readonly problem = signal<Problem | null>(null);
  /** For each column, the characters in the longest value so far. */
  readonly lengths = signal<number[]>([]);
  private readonly pages = signal(new Map<number, Row[]>());
  private wanted: number[] = [];
  private isLoading = false;

  constructor(
    private readonly job: string,
    private readonly result: Result,
  ) {}

  row(index: number) {
    return this.pages.value.get(pageOf(index))?.[index % PAGE_ROWS];
  }

  /** Loads a page at a time, so that those which a fast scroll flies over are never asked for. */
  async want(first: number, last: number) {
    this.wanted = [pageOf(first), pageOf(last)];
    if (this.isLoading) return;
    this.isLoading = true;
    try {
      for (let page = this.missing(); page !== undefined; page = this.missing()) await this.load(page);
      this.problem.value = null;
    } catch (error) {
      this.problem.value = problemOf(error);
    }
    this.isLoading = false;
  }

  private missing() {
    return this.wanted.find((page) => page >= 0 && !this.pages.value.has(page));
  }

  private async load(page: number) {
    const offset = page * PAGE_ROWS;
    const length = Math.min(PAGE_ROWS, this.result.rows - offset);
    const rows: Row[] = [];
    while (rows.length < length) {
      const more = await api.rows(this.job, this.result.number, offset + rows.length, length - rows.length);
      if (!more.length) throw new Error("the result has fewer rows than it should");
      rows.push(...more);
    }
    this.lengths.value = this.result.columns.map((_, at) =>
      Math.max(this.lengths.value[at] ?? 0, ...rows.map((row) => breadth(row[at] ?? "NULL"))),
    );
    this.pages.value = new Map([...this.pages.value].slice(1 - PAGES_KEPT)).set(page, rows);
  }
}
