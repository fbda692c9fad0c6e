// Text to tokens, as host/ql's lexer has them, but forgiving of what is still being typed.

const PATTERNS = {
  comment: /(?:#|--).*/u,
  text: /'(?:[^']|'')*'?|"(?:[^"]|"")*"?/u,
  name: /`(?:[^`\n]|``)*`?/u,
  number: /(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?/u,
  param: /\$\p{XID_Continue}*/u,
  word: /[\p{XID_Start}_]\p{XID_Continue}*/u,
  symbol: /\S/u,
};

type Kind = keyof typeof PATTERNS;

const KINDS = Object.keys(PATTERNS) as Kind[];
const TOKEN = new RegExp(KINDS.map((kind) => `(${PATTERNS[kind].source})`).join("|"), "gu");

export interface Token {
  kind: Kind;
  text: string;
  from: number;
  to: number;
  /** Whether a statement could begin here. */
  leads: boolean;
}

export function tokensOf(script: string) {
  const tokens: Token[] = [];
  for (const { 0: text, index: from, ...groups } of script.matchAll(TOKEN)) {
    const last = tokens.at(-1);
    const leads = !last || last.text === ";" || last.text === "(" || script.slice(last.to, from).includes("\n");
    const kind = KINDS.find((_, at) => groups[at + 1]) ?? "symbol";
    tokens.push({ kind, text, from, to: from + text.length, leads });
  }
  return tokens;
}

export const withoutComments = (tokens: Token[]) => tokens.filter((token) => token.kind !== "comment");

/** Whether it is one of these keywords or symbols, which are given in lower case. */
export const is = (token: Token | undefined, ...words: string[]) => !!token && words.includes(token.text.toLowerCase());

/** Its text, without any quotes. */
export function unquoted({ kind, text }: Token) {
  if (kind !== "text" && kind !== "name") return text;
  const quote = text.charAt(0);
  return text.slice(1, text.endsWith(quote) ? -1 : undefined).replaceAll(quote + quote, quote);
}
