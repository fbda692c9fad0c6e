// First scripts, for a click on a file, a table or a column.

import type { Column, Entry, FileSource } from "../api/types";
import { quoteName, quotePath } from "./quote";
import { optionsAfter } from "./sources";
import { isMeasure, isTime, typeName } from "./types";

/** `options` is a whole `with (…)`, which stands in place of the one for the format. */
export type Source = (FileSource & { options?: string }) | { table: string };

const stem = (name: string) => name.replace(/\.(gz|zst)$/, "").replace(/\.[^.]*$/, "");

/** How to read an entry: with the column file of its name, or as an access log if it is called one. */
export function sourceFor({ name, path }: Entry, siblings: Entry[]): FileSource {
  const columns = siblings.find((sibling) => sibling.name === `${stem(name)}.cols`)?.path;
  return { path, columns, format: !columns && /access[._-]log/i.test(name) ? "combined" : undefined };
}

/** The source with the options that a script gives it. */
export const asReadIn = (text: string, source: Source): Source =>
  "table" in source ? source : { ...source, options: optionsAfter(text, quotePath(source.path)) };

function script(source: Source, head: string, ...clauses: string[]) {
  if ("table" in source) return `${[head, `from ${quoteName(source.table)}`, ...clauses].join("\n  ")}\n`;
  const layout = source.columns ? `ResetColumn ${quotePath(source.columns)}\n` : "";
  const options = source.options ?? (source.format && `with (format = '${source.format}')`);
  return `${layout}Input ${quotePath(source.path)}${options ? ` ${options}` : ""}\n\n${[head, ...clauses].join("\n  ")}\n`;
}

export const preview = (source: Source) => script(source, "Select *", "limit 100");

/** A time's course, a measure's range, or else the commonest values. */
export function summary(source: Source, column: Column, others: Column[]) {
  const name = quoteName(column.name);
  const fresh = (alias: string): string =>
    others.some((other) => other.name.toLowerCase() === alias) ? fresh(`${alias}_`) : alias;
  const [records, hour] = [fresh("records"), fresh("hour")];
  const count = `Count * as ${records}`;
  if (typeName(column) === "timestamp")
    return script(source, count, `group by date_trunc('hour', ${name}) as ${hour} fill 0`, `order by ${hour}`);
  if (isTime(column)) return script(source, count, `group by ${name}`, `order by ${name}`);
  if (isMeasure(column)) {
    const figures = Object.entries({ min: "smallest", avg: "average", max: "largest", sum: "total" });
    return script(
      source,
      `Process ${figures.map(([aggregate, alias]) => `${aggregate}(${name}) as ${fresh(alias)}`).join(", ")}`,
    );
  }
  return script(source, count, `group by ${name}`, `order by ${records} desc`, "limit 20");
}
