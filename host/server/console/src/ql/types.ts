// The families of QL's types.

import type { Column } from "../api/types";

export const isInteger = ({ type }: Column) => type === "int" || type === "long";
export const isNumber = (column: Column) =>
  isInteger(column) || column.type === "double" || column.type.startsWith("decimal");
export const isTime = ({ type }: Column) => type === "date" || type === "timestamp";

/** A number that names something, and that nobody would add up. */
export const isCode = (column: Column) =>
  /(^|[_.\s-])(id|port|status|code|year|month|hour|asn|vlan)$|^(src|dst)port$/i.test(column.name);

export const isMeasure = (column: Column) => isNumber(column) && !isCode(column);
