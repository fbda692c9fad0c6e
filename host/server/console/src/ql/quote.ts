// How names and paths are written in a script, so that none is taken for QL.

import { language } from "../account/session";

export const doubled = (text: string, quote: string) => text.replaceAll(quote, quote + quote);

export function quoteName(name: string) {
  const { statements, keywords } = language.value;
  const isKeyword = [...statements, ...keywords].some((word) => word.toLowerCase() === name.toLowerCase());
  return /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name) && !isKeyword ? name : `\`${doubled(name, "`")}\``;
}

/** A path that names this file and no other. */
export function literalPath(path: string) {
  if (path === "-") return "./-";
  // A name that exists is never taken for a glob, but `${` begins a parameter, and only a glob can break it up.
  return path.includes("${") ? path.replace(/[$*?[]/g, "[$&]") : path;
}

export const quotePath = (path: string) => `"${doubled(literalPath(path), '"')}"`;
