// Write functions for weir in plain JavaScript.
//
//     export const charge = scalar({ takes: [long, long], gives: long }, (up, down) => up * 3n + down / 7n);
//
// QL calls each by its exported name, in snake case. A wrapper gives back what it was given, so a test can call that.
// `weir udf build` makes the component, and keeps this folder up to date, so edits to it are lost.

/** @import { Type } from "./columns.js" */
/** @import { Fields, Given, Taken } from "./types.js" */
import { declare } from "./functions.js";
import { struct } from "./types.js";

export {
  array,
  binary,
  bool,
  date,
  decimal,
  double,
  int,
  ip,
  json,
  long,
  map,
  nullable,
  pair,
  prepared,
  string,
  struct,
  timestamp,
} from "./types.js";

/**
 * @template {Type[]} P
 * @template {Type} R
 * @typedef {{ about?: string, takes: [...P], gives: R }} Signature
 */

/**
 * @template {Type[]} P
 * @typedef {{ [K in keyof P]: Taken<P[K]> }} Arguments
 */

/**
 * @template {Type} R
 * @typedef {Iterable<Given<R>> | null | undefined} Rows
 */

/**
 * Gives a value for each row.
 * @template {Type[]} P
 * @template {Type} R
 * @param {Signature<P, R>} signature
 * @param {(...values: Arguments<P>) => Given<R>} body
 */
export function scalar(signature, body) {
  return declare("scalar", signature, body);
}

/**
 * Gives a value for each group. `state` has the type of each of the class's fields. `add` takes a row, `merge` takes a
 * state that was filled in parallel, and `finish` gives the result.
 * @template {Type[]} P
 * @template {Type} R
 * @template {{ add(...values: Arguments<P>): void, merge(other: any): void, finish(): Given<R> }} S
 * @param {Signature<P, R> & { state: Fields }} signature
 * @param {new () => S} body
 */
export function aggregate(signature, body) {
  return declare(
    "aggregate",
    { ...signature, state: struct(signature.state), kept: Object.keys(signature.state) },
    body,
  );
}

/**
 * Yields or returns any number of rows for each row.
 * @template {Type[]} P
 * @template {Type} R
 * @param {Signature<P, R>} signature
 * @param {(...values: Arguments<P>) => Rows<R>} body
 */
export function table(signature, body) {
  return declare("table", signature, body);
}

/**
 * Yields or returns any number of `[key, value]` pairs for each row.
 * @template {Type[]} P
 * @template {Type<any, [any, any]>} R
 * @param {Signature<P, R>} signature
 * @param {(...values: Arguments<P>) => Rows<R>} body
 */
export function mapper(signature, body) {
  return declare("mapper", signature, body);
}

/**
 * Gives rows for each key. It takes the key, the value, and then any constants. The constructor is given all but the
 * value, `add` each value in ascending order, and `finish` ends the key. The last two may yield or return rows.
 * @template {Type} K
 * @template {Type} V
 * @template {Type[]} C
 * @template {Type} R
 * @template {{ add(value: Taken<V>): Rows<R> | void, finish(): Rows<R> }} S
 * @param {{ about?: string, takes: [K, V, ...C], gives: R }} signature
 * @param {new (key: Taken<K>, ...constants: Arguments<C>) => S} body
 */
export function reducer(signature, body) {
  return declare("reducer", signature, body);
}
