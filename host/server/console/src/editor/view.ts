// The CodeMirror editor, and what the rest of the page may do to it.

import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, insertNewlineKeepIndent, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { complete } from "./completion";
import { script } from "./draft";
import { highlight } from "./highlight";
import { marks } from "./marks";

let view: EditorView | undefined;

export function createEditor(parent: Element) {
  view = new EditorView({
    parent,
    doc: script.value,
    extensions: [
      EditorView.cspNonce.of(document.querySelector<HTMLElement>("meta[name=style-nonce]")?.nonce ?? ""),
      EditorView.contentAttributes.of({ "aria-label": "Script", tabindex: "0" }),
      EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
      EditorView.lineWrapping,
      lineNumbers(),
      highlightSpecialChars(),
      placeholder("Write a script here, or click a file to start one."),
      history(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({ override: [complete], icons: false }),
      highlight,
      marks,
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        { key: "Enter", run: insertNewlineKeepIndent },
        ...closeBracketsKeymap,
        // The page runs the script on this key, so it must not add a line.
        { key: "Mod-Enter", run: (view) => closeCompletion(view) || true },
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      // A dropped file is uploaded, and not pasted.
      EditorView.domEventHandlers({ drop: (event) => !!event.dataTransfer?.files.length }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) script.value = update.state.doc.toString();
      }),
    ],
  });
  return view;
}

/** One step in the editor's history. */
export function replaceScript(text: string) {
  if (!view) return;
  const insert = view.state.toText(text);
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert },
    selection: { anchor: insert.length },
    annotations: isolateHistory.of("full"),
  });
}

export function insertAtCursor(text: string) {
  view?.dispatch(view.state.replaceSelection(text), { scrollIntoView: true });
  view?.focus();
}

export function select({ from, to }: { from: number; to: number }) {
  view?.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  view?.focus();
}
