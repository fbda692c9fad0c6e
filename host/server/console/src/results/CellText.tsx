import type { Cell } from "../api/types";
import { LONGEST } from "./tracks";

/** A value as the server spelled it. Digits are grouped by spacing alone, so a copy is exact. */
export function CellText({ cell, isGrouped }: { cell: Cell; isGrouped: boolean }) {
  if (cell === null) return <span class="null">NULL</span>;
  const [, sign, whole, rest] = (isGrouped && /^(-?)(\d{4,})(.*)$/.exec(cell)) || [];
  if (!whole) return <>{cell.slice(0, 2 * LONGEST).replace(/\r?\n|\r/g, "↵")}</>;
  return (
    <>
      {sign}
      {whole.split(/(?=(?:\d{3})+$)/).map((digits, at) => (
        <span key={at} class="digits">
          {digits}
        </span>
      ))}
      {rest}
    </>
  );
}
