// biome-ignore-all lint/a11y/noNoninteractiveElementToInteractiveRole: a table with `role="grid"` is ARIA's own pattern
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid takes the keys for its cells

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Result } from "../api/types";
import { Pending } from "../data/Pending";
import { isMeasure, isNumber } from "../ql/types";
import { Empty } from "../ui/Empty";
import { CellText } from "./CellText";
import { Pages } from "./pages";
import { ROW_HEIGHT, Scrolling } from "./scrolling";
import { breadth, characterWidth, LONGEST, Tracks } from "./tracks";
import { useCursor } from "./useCursor";

const HEAD_HEIGHT = 44;
const CHOSEN = "chosen-cell";

/** A result of any size. Only the rows in sight are fetched, and only the cells in sight are drawn. */
export function Grid({ job, result }: { job: string; result: Result }) {
  const table = useRef<HTMLTableElement>(null);
  const [box, setBox] = useState({ width: 0, height: 0, character: 0 });
  const [scroll, setScroll] = useState({ left: 0, top: 0 });
  useLayoutEffect(() => {
    const element = table.current;
    if (!element) return;
    const observer = new ResizeObserver(() =>
      setBox({ width: element.clientWidth, height: element.clientHeight, character: characterWidth(element) }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const pages = useMemo(() => new Pages(job, result), [job, result]);
  const scrolling = new Scrolling(result.rows, Math.max(box.height - HEAD_HEIGHT, 0));
  const { first, last, top } = scrolling.drawn(scroll.top);
  useEffect(() => void pages.want(first, last), [pages, first, last]);

  const lengths = pages.lengths.value;
  const tracks = useMemo(() => new Tracks(result, lengths, box.character), [result, lengths, box.character]);
  const { places, template } = tracks.drawn(scroll.left, box.width);
  const columns = places.flatMap((at) => {
    const column = result.columns[at];
    return column
      ? { ...column, at, class: isNumber(column) ? "number" : undefined, isGrouped: isMeasure(column) }
      : [];
  });

  const cursor = useCursor(table, result, pages, scrolling, tracks);
  const chosen = cursor.place.value;
  const isChosenDrawn =
    cursor.cell !== undefined && chosen && chosen.row >= first && chosen.row <= last && places.includes(chosen.column);
  const isCut = cursor.cell && (breadth(cursor.cell) > LONGEST || /[\r\n]/.test(cursor.cell));

  function drawRow(row: number) {
    const cells = pages.row(row);
    return (
      <tr key={row} aria-rowindex={row + 2} style={{ top: `${top + (row - first) * ROW_HEIGHT}px` }}>
        <th scope="row" aria-colindex={1}>
          {row + 1}
        </th>
        {cells &&
          columns.map((column) => (
            <td
              key={column.at}
              id={row === chosen?.row && column.at === chosen.column ? CHOSEN : undefined}
              class={column.class}
              aria-colindex={column.at + 2}
              onClick={() => {
                cursor.place.value = { row, column: column.at };
              }}
            >
              <CellText cell={cells[column.at] ?? null} isGrouped={column.isGrouped} />
            </td>
          ))}
      </tr>
    );
  }

  return (
    <>
      <table
        ref={table}
        class="grid"
        role="grid"
        tabIndex={0}
        aria-label="Result"
        aria-readonly
        aria-rowcount={result.rows + 1}
        aria-colcount={result.columns.length + 1}
        aria-activedescendant={isChosenDrawn ? CHOSEN : undefined}
        style={{ "--columns": template, "--row-height": `${ROW_HEIGHT}px`, "--head-height": `${HEAD_HEIGHT}px` }}
        onScroll={({ currentTarget }) => setScroll({ left: currentTarget.scrollLeft, top: currentTarget.scrollTop })}
        onFocus={({ currentTarget }) => {
          if (currentTarget.matches(":focus-visible")) cursor.place.value ??= { row: first, column: 0 };
        }}
        onKeyDown={cursor.onKeyDown}
      >
        <thead>
          <tr aria-rowindex={1}>
            <th scope="col" aria-colindex={1}>
              <span class="unseen">Row</span>
            </th>
            {columns.map(({ at, name, type, ...column }) => (
              <th key={at} scope="col" class={column.class} aria-colindex={at + 2} title={`${name}: ${type}`}>
                <span class="clipped">{name}</span> <small class="clipped">{type}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: `${scrolling.height}px` }}>
          {Array.from({ length: last - first + 1 }, (_, nth) => drawRow(first + nth))}
        </tbody>
      </table>
      {!result.rows && (
        <Empty title="No rows">
          <p>The query ran, and nothing met its conditions.</p>
        </Empty>
      )}
      {isCut && <textarea class="whole-cell" aria-label="The whole value" readOnly value={cursor.cell ?? ""} />}
      {pages.problem.value && <Pending problem={pages.problem.value} />}
    </>
  );
}
