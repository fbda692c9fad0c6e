// What a script reads, as far as its tokens tell. It need only be right enough to suggest columns.

import type { FileSource } from "../api/types";
import { is, type Token, tokensOf, unquoted, withoutComments } from "./tokens";

const READERS = ["input", "from", "join", "describe"];

/** Whether the text at this place names a file that exists. */
export function isPathAt(tokens: Token[], at: number): boolean {
  const [before, earlier] = [tokens[at - 1], tokens[at - 2]];
  if (is(before, ",")) return earlier?.kind === "text" && !is(tokens[at - 3], "=") && isPathAt(tokens, at - 2);
  return is(before, "=")
    ? is(earlier, "columns", "proto")
    : is(before, ...READERS, "resetcolumn", "addpath", "loadudf");
}

/** The value of an option in the `with (…)` that the tokens begin with. */
function option(tokens: Token[], name: string) {
  const options = is(tokens[0], "with")
    ? tokens.slice(
        2,
        tokens.findIndex((token) => is(token, ")")),
      )
    : [];
  const value = options.find((_, at) => is(options[at - 2], name) && is(options[at - 1], "="));
  return value && unquoted(value);
}

export function fileSourcesOf(tokens: Token[]) {
  const sources: FileSource[] = [];
  let layout: string | undefined;
  tokens.forEach((token, at) => {
    const next = tokens[at + 1];
    const path = next?.kind === "text" ? unquoted(next) : undefined;
    if (is(token, "resetcolumn")) layout = path;
    // After `fill 0 from`, the text is a time.
    if (!path || !is(token, ...READERS) || is(tokens[at + 2], "to")) return;
    const rest = tokens.slice(at + 2);
    const columns = option(rest, "columns") ?? (is(token, "input") ? layout : undefined);
    sources.push({ path, columns, format: option(rest, "format") });
  });
  return sources;
}

/** The names that follow one of these words. */
export const namesAfter = (tokens: Token[], ...words: string[]) =>
  tokens
    .filter((token, at) => (token.kind === "word" || token.kind === "name") && is(tokens[at - 1], ...words))
    .map(unquoted);

/** The `with (…)` that a script has after a path in quotes, just as it was typed. */
export function optionsAfter(script: string, quotedPath: string) {
  const tokens = withoutComments(tokensOf(script));
  const [path] = tokensOf(quotedPath).map(unquoted);
  const first = tokens.findLastIndex((token, at) => {
    const before = tokens[at - 1];
    return is(token, "with") && before?.kind === "text" && unquoted(before) === path && isPathAt(tokens, at - 1);
  });
  if (first < 0) return undefined;
  let depth = 0;
  for (const token of tokens.slice(first + 1)) {
    depth += Number(is(token, "(")) - Number(is(token, ")"));
    if (depth <= 0) return is(token, ")") ? script.slice(tokens[first]?.from, token.to) : undefined;
  }
  return undefined;
}
