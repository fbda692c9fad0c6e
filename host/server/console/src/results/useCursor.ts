// The grid's chosen cell: moving it with the keys, and copying it.

import { useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Result } from "../api/types";
import type { Pages } from "./pages";
import type { Scrolling } from "./scrolling";
import type { Tracks } from "./tracks";

interface Place {
  row: number;
  column: number;
}

function moved({ row, column }: Place, { key, ctrlKey, metaKey }: KeyboardEvent, screenful: number): Place | undefined {
  const toEdge = ctrlKey || metaKey;
  return {
    ArrowUp: { row: toEdge ? 0 : row - 1, column },
    ArrowDown: { row: toEdge ? Infinity : row + 1, column },
    ArrowLeft: { row, column: column - 1 },
    ArrowRight: { row, column: column + 1 },
    PageUp: { row: row - screenful, column },
    PageDown: { row: row + screenful, column },
    Home: { row: toEdge ? 0 : row, column: 0 },
    End: { row: toEdge ? Infinity : row, column: Infinity },
  }[key];
}

const within = (index: number, length: number) => Math.min(Math.max(index, 0), length - 1);

export function useCursor(
  table: RefObject<HTMLElement | null>,
  result: Result,
  pages: Pages,
  scrolling: Scrolling,
  tracks: Tracks,
) {
  const place = useSignal<Place | null>(null);
  const cell = place.value ? pages.row(place.value.row)?.[place.value.column] : undefined;

  function onKeyDown(event: KeyboardEvent) {
    const to = moved(place.value ?? { row: 0, column: 0 }, event, scrolling.screenful);
    if (!to || !table.current || !result.rows) return;
    event.preventDefault();
    place.value = { row: within(to.row, result.rows), column: within(to.column, result.columns.length) };
    table.current.scrollTop = scrolling.revealing(place.value.row, table.current.scrollTop);
    table.current.scrollLeft = tracks.revealing(
      place.value.column,
      table.current.scrollLeft,
      table.current.clientWidth,
    );
  }

  // Without a selection, the event goes to the page and not to what has the focus.
  useLayoutEffect(() => {
    function onCopy(event: ClipboardEvent) {
      if (cell === undefined || document.activeElement !== table.current || getSelection()?.toString()) return;
      event.preventDefault();
      event.clipboardData?.setData("text/plain", cell ?? "");
    }
    document.addEventListener("copy", onCopy);
    return () => document.removeEventListener("copy", onCopy);
  }, [cell]);

  return { place, cell, onKeyDown };
}
