import { CircleAlert, Play, Save, Square } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { edition } from "../data/catalog";
import { attempt, cancel, failure, isBusy, run } from "../jobs/run";
import { placeOf } from "../ql/problems";
import { IconButton } from "../ui/IconButton";
import { Message } from "../ui/Message";
import { script, typed } from "./draft";
import { checkAgain, marked } from "./marks";
import { saveScript } from "./open";
import { Parameters } from "./Parameters";
import { createEditor, select } from "./view";

const RUN_KEYS = /Mac|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl+Enter";

function runOnShortcut(event: KeyboardEvent) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog")) return;
  event.preventDefault();
  if (!isBusy.value) run();
}

function CodeMirror() {
  const parent = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!parent.current) return;
    const view = createEditor(parent.current);
    // Later, since a signal may change while the editor is updating.
    const recheck = (atOnce: boolean) => queueMicrotask(() => checkAgain(view, atOnce));
    const stops = [
      edition.subscribe(() => recheck(false)),
      typed.subscribe(() => recheck(false)),
      failure.subscribe((failed) => failed && recheck(true)),
    ];
    addEventListener("keydown", runOnShortcut);
    return () => {
      for (const stop of stops) stop();
      removeEventListener("keydown", runOnShortcut);
      view.destroy();
    };
  }, []);
  return <div class="code" ref={parent} />;
}

/** The marked error in words, for those who do not hover. */
function MarkedProblem() {
  const found = marked.value;
  if (found?.script !== script.value) return null;
  const place = placeOf(found.problem, found.script);
  return (
    <button type="button" class="quiet marked error" onClick={() => place && select(place)}>
      <CircleAlert />
      <span class="clipped">
        <Message text={found.problem.message} />
      </span>
    </button>
  );
}

export function Editor() {
  const canCancel = isBusy.value && !!attempt.value?.job;
  return (
    <section class="editor" aria-label="Editor">
      <CodeMirror />
      <Parameters />
      <div class="bar">
        <button
          type="button"
          class={canCancel ? "run" : "run primary"}
          aria-disabled={!canCancel && (isBusy.value || !script.value.trim())}
          aria-keyshortcuts={canCancel ? undefined : "Control+Enter Meta+Enter"}
          // A double click must not cancel what it has just started.
          onClick={({ detail }) => detail < 2 && (canCancel ? cancel() : isBusy.value || run())}
        >
          {canCancel ? <Square /> : <Play />} {canCancel ? "Cancel" : "Run"}
        </button>
        <kbd>{RUN_KEYS}</kbd>
        <MarkedProblem />
        <span class="spacer" />
        <IconButton icon={Save} label="Save this script" onClick={saveScript} />
      </div>
    </section>
  );
}
