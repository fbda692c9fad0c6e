import { RangeSetBuilder, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { language } from "../account/session";
import { type Token, tokensOf } from "../ql/tokens";

/** Each token that has a colour, with its class. */
export function coloured(script: string) {
  const statements = new Set(language.value.statements.map((word) => word.toLowerCase()));
  const keywords = new Set(language.value.keywords);
  function style({ kind, text, from, to, leads }: Token) {
    if (kind !== "word") return kind === "symbol" || kind === "name" ? null : kind;
    const word = text.toLowerCase();
    if (script[from - 1] === ".") return null;
    if (keywords.has(word)) return "keyword";
    if (script[to] === "(") return "function";
    return leads && statements.has(word) ? "statement" : null;
  }
  return tokensOf(script).flatMap((token) => {
    const name = style(token);
    return name ? [{ from: token.from, to: token.to, class: `ql-${name}` }] : [];
  });
}

function decorate(doc: Text) {
  const marks = new RangeSetBuilder<Decoration>();
  for (const token of coloured(doc.toString()))
    marks.add(token.from, token.to, Decoration.mark({ class: token.class }));
  return marks.finish();
}

export const highlight = StateField.define<DecorationSet>({
  create: (state) => decorate(state.doc),
  update: (marks, change) => (change.docChanged ? decorate(change.newDoc) : marks),
  provide: (field) => EditorView.decorations.from(field),
});
