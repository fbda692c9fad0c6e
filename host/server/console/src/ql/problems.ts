// The server's problems, in the page's terms.

import type { Problem } from "../api/types";

/** Where the problem is, in JavaScript's units. The server counts UTF-8 bytes. */
export function placeOf({ span }: Problem, script: string) {
  if (!span) return null;
  const bytes = new TextEncoder().encode(script);
  const index = (offset: number) =>
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, offset)).length;
  return { from: index(span.start), to: index(span.end) };
}

/** The page has fields where the command line has `--param`. */
export const hintOf = ({ hint }: Problem) => hint?.replace(/run with `--param [^`]*`/, "fill it in below the script");
