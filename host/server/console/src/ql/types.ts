// The families of QL's types.

import type { Column } from "../api/types";

/** Without its digits or its spelling, as in `timestamp('day_first')`. */
export const typeName = ({ type }: Column) => type.replace(/\(.*/s, "");

export const isInteger = (column: Column) => ["int", "long"].includes(typeName(column));
export const isNumber = (column: Column) => isInteger(column) || ["double", "decimal"].includes(typeName(column));
export const isTime = (column: Column) => ["date", "timestamp"].includes(typeName(column));

/** A number that names something, and that nobody would add up. */
export const isCode = (column: Column) =>
  /(^|[_.\s-])(id|port|status|code|year|month|hour|asn|vlan)$|^(src|dst)port$/i.test(column.name);

export const isMeasure = (column: Column) => isNumber(column) && !isCode(column);
