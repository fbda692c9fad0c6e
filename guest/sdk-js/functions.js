// What the wrappers have declared.

/** @import { Type } from "./columns.js" */
import { checked } from "./types.js";

/**
 * @typedef {"scalar" | "aggregate" | "table" | "mapper" | "reducer"} Kind
 * @typedef {{ about?: string, takes: Type[], gives: Type, state?: Type, kept?: string[] }} Signature
 * @typedef {Signature & { kind: Kind, body: any }} Declared
 * @typedef {Declared & { name: string, parameters: string[] }} Exported
 */

/** @type {Map<unknown, Declared>} */
const declared = new Map();

/** @type {Partial<Record<Kind, string[]>>} */
const METHODS = { aggregate: ["add", "merge", "finish"], reducer: ["add", "finish"] };

/**
 * @template {Function} F
 * @param {Kind} kind
 * @param {Signature} signature
 * @param {F} body
 */
export function declare(kind, signature, body) {
  if (!Array.isArray(signature?.takes) || typeof body !== "function") {
    throw new TypeError(`write ${kind}({ takes: [type], gives: type }, ${kind in METHODS ? "class" : "function"})`);
  }
  [...signature.takes, signature.gives].forEach(checked);
  const missing = METHODS[kind]?.find((method) => typeof body.prototype?.[method] !== "function");
  if (missing) throw new TypeError(`the ${kind} must be a class with a method \`${missing}\``);
  const called = METHODS[kind]?.map((method) => body.prototype[method]) ?? [body];
  if (called.some((it) => it.constructor.name.startsWith("Async"))) {
    throw new TypeError("a function has nothing to wait for, so it cannot be `async`");
  }
  if (kind === "aggregate" && /this\.#[\w$]+(?![\w$(])/.test(String(body))) {
    throw new TypeError("an aggregate's private field would be lost when states merge; declare a plain one in `state`");
  }
  if (kind === "reducer" && signature.takes.length < 2) throw new TypeError("a reducer takes a key and a value");
  if (kind === "mapper" && !signature.gives.name.startsWith("struct<key:")) {
    throw new TypeError(`a mapper gives pair(key, value), not ${signature.gives.name}`);
  }
  if (declared.has(body)) throw new TypeError(`\`${body.name}\` is wrapped twice; give each wrapper its own function`);
  declared.set(body, { ...signature, kind, body });
  return body;
}

/**
 * The functions among a module's exports, in the order of their names.
 * @param {Record<string, unknown>} module
 * @returns {Exported[]}
 */
export function exported(module) {
  const found = Object.entries(module).flatMap(([exportedAs, body]) => {
    const declaration = declared.get(body);
    if (!declaration) return [];
    // A stack trace would call it anonymous.
    Object.defineProperty(body, "name", { value: exportedAs });
    const name = exportedAs.replace(/(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toLowerCase();
    return [{ ...declaration, name, parameters: parameterNames(declaration) }];
  });
  if (found.length === 0) throw new TypeError("there are no functions; export one, as in `export const f = scalar(…)`");
  return found.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/**
 * They are only for messages, so one that is not a plain name in the source gets a number.
 * @param {Declared} declaration
 */
function parameterNames({ kind, body, takes }) {
  const listed = (/** @type {unknown} */ source, opening = /^[^(]*\(([^)]*)/) =>
    (opening.exec(String(source))?.[1] ?? "").split(",").map((name) => /^\s*(\w+)\s*$/.exec(name)?.[1]);
  const names = listed(kind in METHODS ? body.prototype.add : body);
  if (kind === "reducer") {
    const [key, ...constants] = listed(body, /\bconstructor\(([^)]*)/);
    names.splice(0, names.length, key, names[0], ...constants);
  }
  return takes.map((_, at) => names[at] ?? `argument${at + 1}`);
}
