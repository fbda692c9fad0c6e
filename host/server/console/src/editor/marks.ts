// Marks the script's first error in place: that of its last run, or else what the server's check finds.

import { type Diagnostic, forceLinting, linter } from "@codemirror/lint";
import { StateEffect } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";
import { api } from "../api";
import type { Problem } from "../api/types";
import { failure } from "../jobs/run";
import { hintOf, placeOf } from "../ql/problems";
import { sentence } from "../ui/format";
import { params } from "./draft";

export const marked = signal<{ problem: Problem; script: string } | null>(null);

async function problemIn(script: string) {
  if (!script.trim()) return null;
  // If the check cannot be made, a run will say why.
  const found = await api.check(script, params.value).catch(() => null);
  const last = failure.value;
  const isSameRun = last?.script === script && JSON.stringify(last.params) === JSON.stringify(params.value);
  return found ?? (isSameRun && last.problem.span ? last.problem : null);
}

async function diagnose(view: EditorView): Promise<Diagnostic[]> {
  const script = view.state.doc.toString();
  const problem = await problemIn(script);
  if (script !== view.state.doc.toString()) return [];
  marked.value = problem && { problem, script };
  const place = problem && placeOf(problem, script);
  if (!place) return [];
  const message = [problem.message, hintOf(problem)].flatMap((line) => (line ? sentence(line) : [])).join("\n");
  return [{ ...place, severity: "error", message }];
}

const outsideChange = StateEffect.define();

export const marks = linter(diagnose, {
  delay: 700,
  needsRefresh: (update) =>
    update.transactions.some(({ effects }) => effects.some((effect) => effect.is(outsideChange))),
});

/** For when something other than the text has changed. */
export function checkAgain(view: EditorView, atOnce: boolean) {
  view.dispatch({ effects: outsideChange.of(null) });
  if (atOnce) forceLinting(view);
}
