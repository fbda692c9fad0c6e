// What the editor offers: files inside quotes, and elsewhere columns, tables, functions and keywords.

import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  insertCompletionText,
  snippetCompletion,
  startCompletion,
} from "@codemirror/autocomplete";
import { language } from "../account/session";
import type { Column } from "../api/types";
import { columnsOf, folderOf, listingOf, tables } from "../data/catalog";
import { doubled, literalPath, quoteName } from "../ql/quote";
import { fileSourcesOf, isPathAt, namesAfter } from "../ql/sources";
import { is, type Token, tokensOf, withoutComments } from "../ql/tokens";

async function paths(token: Token, cursor: number): Promise<CompletionResult> {
  const quote = token.text.charAt(0);
  const typed = token.text.slice(1, cursor - token.from).replaceAll(quote + quote, quote);
  const entries = await listingOf(folderOf(typed), 1).then(
    ({ files }) => files,
    () => [],
  );
  const options = entries.map(({ name, path, kind }): Completion => {
    const label = doubled(literalPath(path), quote);
    if (kind === "file") return { label, displayLabel: name };
    return {
      label: `${label}/`,
      displayLabel: `${name}/`,
      apply(view, _, from, to) {
        view.dispatch(insertCompletionText(view.state, `${label}/`, from, to));
        startCompletion(view);
      },
    };
  });
  return { from: token.from + 1, options };
}

async function columnsIn(tokens: Token[]): Promise<Column[]> {
  const named = namesAfter(tokens, "from", "join", "into", "overwrite").map((name) => name.toLowerCase());
  const ofTables = (await tables().catch(() => [])).filter((table) => named.includes(table.name.toLowerCase()));
  const ofFiles = await Promise.all(fileSourcesOf(tokens).map((source) => columnsOf(source).catch(() => [])));
  const aliases = namesAfter(tokens, "as", "addcolumn").map((name) => ({ name, type: "" }));
  const columns = [...aliases, ...ofTables.flatMap((table) => table.columns), ...ofFiles.flat()];
  return [...new Map(columns.map((column) => [column.name, column])).values()];
}

function vocabulary(leads: boolean): Completion[] {
  const { statements, keywords, functions } = language.value;
  return [
    ...(leads ? statements : []).map((label) => ({ label, boost: 1 })),
    ...keywords.map((label) => ({ label })),
    ...functions.map(({ name, signature, about }) =>
      snippetCompletion(`${name}(#{})`, {
        label: name,
        detail: signature.replace(name, ""),
        info: about.replaceAll("`", "") || undefined,
        boost: -1,
      }),
    ),
  ];
}

export async function complete({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  const all = tokensOf(state.doc.toString());
  const token = all.find(({ from, to, kind }) => from < pos && pos <= to && kind !== "symbol");
  const tokens = withoutComments(all);
  const at = token ? tokens.indexOf(token) : tokens.filter(({ to }) => to <= pos).length;
  if (token?.kind === "text") {
    const isPast = pos === token.to && /^(['"]).*\1$/s.test(token.text);
    return !isPast && isPathAt(tokens, at) ? paths(token, pos) : null;
  }
  if (token ? token.kind !== "word" && token.kind !== "name" : !explicit) return null;
  if (is(tokens[at - 1], "as")) return null;

  const isQuoted = token?.kind === "name";
  const name = (label: string, more: Partial<Completion>): Completion => ({
    ...more,
    label: isQuoted ? `\`${doubled(label, "`")}\`` : label,
    apply: isQuoted ? undefined : quoteName(label),
    boost: 2,
  });
  const options = is(tokens[at - 1], "from", "join", "into", "overwrite", "describe")
    ? (await tables().catch(() => [])).map((table) => name(table.name, { detail: "table" }))
    : (await columnsIn(tokens)).map((column) =>
        name(column.name, { detail: column.type, info: column.description || undefined }),
      );
  if (isQuoted) return { from: token.from, options };
  return {
    from: token?.from ?? pos,
    options: [...options, ...vocabulary(token?.leads ?? true)],
    validFor: /^\p{XID_Continue}+$/u,
  };
}
