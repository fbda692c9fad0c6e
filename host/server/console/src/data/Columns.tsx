import { TextCursorInput } from "lucide-preact";
import type { Column, FileSource } from "../api/types";
import { script } from "../editor/draft";
import { openAndRun } from "../editor/open";
import { insertAtCursor } from "../editor/view";
import { quoteName } from "../ql/quote";
import { asReadIn, type Source, summary } from "../ql/starters";
import { IconButton } from "../ui/IconButton";
import { useLoaded } from "../ui/useLoaded";
import { columnsOf, edition } from "./catalog";
import { Pending } from "./Pending";

export function Columns({ source, columns }: { source: Source; columns: Column[] }) {
  return (
    <ul class="columns">
      {columns.map((column) => (
        <li key={column.name} class="item">
          <button
            type="button"
            class="name"
            title={[`${column.name}: ${column.description || column.type}`, "Click for a summary"].join("\n")}
            onClick={() => openAndRun(summary(asReadIn(script.value, source), column, columns))}
          >
            <span class="clipped">{column.name}</span>
          </button>
          <span class="detail clipped">{column.type}</span>
          <span class="actions">
            <IconButton
              icon={TextCursorInput}
              label={`Put ${column.name} in the script`}
              onClick={() => insertAtCursor(quoteName(column.name))}
            />
          </span>
        </li>
      ))}
    </ul>
  );
}

export function FileColumns({ source }: { source: FileSource }) {
  const { value, problem } = useLoaded(() => columnsOf(source), [source.path, source.columns, edition.value]);
  return value ? <Columns source={source} columns={value} /> : <Pending problem={problem} />;
}
