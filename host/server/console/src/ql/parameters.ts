import { is, tokensOf, unquoted, withoutComments } from "./tokens";

export interface Parameter {
  /** In lower case, since names ignore it. */
  name: string;
  /** The default, as the script writes it. */
  fallback?: string;
}

/** The parameters that a script mentions. */
export function parametersOf(script: string): Parameter[] {
  const found = new Map<string, string | undefined>();
  const mention = (name: string, fallback?: string) =>
    found.set(name.toLowerCase(), found.get(name.toLowerCase()) ?? fallback);
  const tokens = withoutComments(tokensOf(script));
  tokens.forEach((token, at) => {
    const [name, equals] = tokens.slice(at + 1, at + 3);
    if (token.kind === "param" && token.text !== "$") {
      mention(token.text.slice(1));
    } else if (token.kind === "text") {
      for (const [name] of token.text.matchAll(/(?<=\$\{)\p{XID_Continue}+(?=[:}])/gu)) mention(name);
    } else if (token.leads && is(token, "param") && name && equals && is(equals, "=")) {
      const rest = tokens.slice(at + 3);
      const end = rest.findIndex((next) => is(next, ";") || script.slice(equals.to, next.from).includes("\n"));
      mention(
        unquoted(name),
        script.slice(equals.to, rest.slice(0, end < 0 ? undefined : end).at(-1)?.to ?? equals.to).trim(),
      );
    }
  });
  return [...found].map(([name, fallback]) => ({ name, fallback }));
}
