// The values that stand for QL's types.

/** @import { Type } from "./columns.js" */
import { bits, bytes, fields, items, numbers, read, sixteenBytes, text, write } from "./columns.js";
import { formatIp, parseIp } from "./ip.js";

/**
 * What a function is handed for a type.
 * @template S
 * @typedef {S extends Type<infer T, any> ? T : never} Taken
 */

/**
 * What a function may give for a type.
 * @template S
 * @typedef {S extends Type<any, infer G> ? G : never} Given
 */

/** @typedef {Record<string, Type>} Fields */

const MILLISECONDS_A_DAY = 86_400_000;

/** @param {Type} type */
export function checked(type) {
  if (!type?.layout) throw new TypeError(`\`${type}\` is not a type; import one from "weir-udf", such as \`string\``);
  return type;
}

/** @type {Type<boolean>} */
export const bool = { name: "bool", layout: bits, dump: (value) => (typeof value === "boolean" ? value : undefined) };

/** @type {Type<number>} */
export const int = {
  name: "int",
  layout: numbers(Int32Array),
  dump: (value) => (typeof value === "number" && (value | 0) === value ? value : undefined),
};

/**
 * A bigint. A result may also be a number that is whole and exact.
 * @type {Type<bigint, bigint | number>}
 */
export const long = {
  name: "long",
  layout: numbers(BigInt64Array),
  dump(value) {
    if (typeof value !== "bigint") return Number.isSafeInteger(value) ? BigInt(value) : undefined;
    return value >= -0x8000000000000000n && value <= 0x7fffffffffffffffn ? value : undefined;
  },
};

/** @type {Type<number>} */
export const double = {
  name: "double",
  layout: numbers(Float64Array),
  dump: (value) => (typeof value === "number" ? value : undefined),
};

/** @type {Type<string>} */
export const string = {
  name: "string",
  layout: text,
  dump: (value) => (typeof value === "string" ? value : undefined),
};

/** @type {Type<Uint8Array>} */
export const binary = {
  name: "binary",
  layout: bytes,
  dump: (value) => (value instanceof Uint8Array ? value : undefined),
};

/**
 * Its digits without the point, so `150n` is 1.50 in a `decimal(6, 2)`.
 * @param {number} precision
 * @param {number} scale
 * @returns {Type<bigint>}
 */
export function decimal(precision, scale) {
  const limit = 10n ** BigInt(precision);
  return {
    name: `decimal(${precision},${scale})`,
    layout: sixteenBytes(true),
    dump: (value) => (typeof value === "bigint" && -limit < value && value < limit ? value : undefined),
  };
}

/**
 * Midnight in UTC. A result stands for its day in UTC.
 * @type {Type<Date>}
 */
export const date = {
  name: "date",
  layout: numbers(Int32Array),
  load: (days) => new Date(days * MILLISECONDS_A_DAY),
  dump: (value) => (isTime(value) ? Math.floor(value.getTime() / MILLISECONDS_A_DAY) : undefined),
};

/**
 * A Date ends at milliseconds, so `microseconds` holds the rest: from 0 to 999.
 * @type {Type<Date & { microseconds: number }, Date & { microseconds?: number }>}
 */
export const timestamp = {
  name: "timestamp",
  layout: numbers(BigInt64Array),
  load(/** @type {bigint} */ all) {
    const rest = ((all % 1000n) + 1000n) % 1000n;
    return Object.assign(new Date(Number((all - rest) / 1000n)), { microseconds: Number(rest) });
  },
  dump: (value) => (isTime(value) ? BigInt(value.getTime()) * 1000n + BigInt(value.microseconds ?? 0) : undefined),
};

/** @param {unknown} value */
function isTime(value) {
  return value instanceof Date && !Number.isNaN(value.getTime());
}

/**
 * Text, such as `"10.0.0.1"` or `"2001:db8::1"`.
 * @type {Type<string>}
 */
export const ip = {
  name: "ip",
  layout: sixteenBytes(false),
  load: formatIp,
  dump: (value) => (typeof value === "string" ? parseIp(value) : undefined),
};

/**
 * What `JSON.parse` gives, except that a whole number too large for a number is a bigint.
 * @type {Type<any>}
 */
export const json = {
  name: "json",
  layout: text,
  load: (source) => (/\d{16}/.test(source) ? JSON.parse(source, keepDigits) : JSON.parse(source)),
  dump: (value) => JSON.stringify(value, spellNumber),
};

/** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
function keepDigits(_key, value, { source = "" } = {}) {
  return !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
}

/** @type {(key: string, value: unknown) => unknown} */
function spellNumber(_key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`JSON has no ${value}`);
  if (value instanceof Map || value instanceof Set) throw new TypeError("JSON has no Map or Set");
  if (value instanceof Promise) throw new TypeError("JSON has no Promise");
  return typeof value === "bigint" ? JSON.rawJSON(String(value)) : value;
}

/**
 * The same type, with `null` for NULL.
 * @template T, G
 * @param {Type<T, G>} type
 * @returns {Type<T | null, G | null | undefined>}
 */
export const nullable = (type) => ({ ...checked(type), nullable: true });

/**
 * What `prepare` makes, once, of the bytes of a constant such as `file("rules.csv")`.
 * @template T
 * @param {(bytes: Uint8Array) => T} prepare
 * @returns {Type<T, Uint8Array>}
 */
export const prepared = (prepare) => ({ ...binary, load: prepare, constant: true });

/**
 * @template T, G
 * @param {Type<T, G>} item
 * @returns {Type<T[], G[]>}
 */
export const array = (item) => ({
  name: `array<${checked(item).name}>`,
  layout: items({ read: read.bind(null, item), write: write.bind(null, item) }),
  dump: (value) => (Array.isArray(value) ? value : undefined),
});

/**
 * @template {Type} K
 * @template {Type} V
 * @param {K} key
 * @param {V} value
 * @returns {Type<Map<Taken<K>, Taken<V>>, Map<Given<K>, Given<V>>>}
 */
export const map = (key, value) => ({
  name: `map<${checked(key).name},${checked(value).name}>`,
  layout: items(fields([key, value])),
  load: (pairs) => new Map(pairs),
  dump: (given) => (given instanceof Map ? [...given] : undefined),
});

/**
 * `[key, value]`, which is what mappers give.
 * @template {Type} K
 * @template {Type} V
 * @param {K} key
 * @param {V} value
 * @returns {Type<[Taken<K>, Taken<V>], [Given<K>, Given<V>]>}
 */
export const pair = (key, value) => ({
  name: `struct<key:${checked(key).name},value:${checked(value).name}>`,
  layout: fields([key, value]),
  dump: (given) => (Array.isArray(given) && given.length === 2 ? given : undefined),
});

/**
 * An object with these fields.
 * @template {Fields} F
 * @param {F} types
 * @returns {Type<{ [K in keyof F]: Taken<F[K]> }, { [K in keyof F]: Given<F[K]> }>}
 */
export function struct(types) {
  const names = Object.keys(types ?? {});
  if (names.length === 0) throw new TypeError("a struct or a state needs fields, as in { total: long }");
  return {
    name: `struct<${names.map((name) => `\`${name}\`:${checked(types[name]).name}`).join(",")}>`,
    layout: fields(Object.values(types)),
    load(values) {
      /** @type {any} */
      const object = {};
      for (let at = 0; at < names.length; at++) object[names[at]] = values[at];
      return object;
    },
    dump(given) {
      if (typeof given !== "object" || given instanceof Promise) return undefined;
      return names.map((name) => {
        // A misspelled field must not pass for NULL.
        if (!(name in given || types[name].nullable)) throw new TypeError(`it gave an object without \`${name}\``);
        return given[name];
      });
    },
  };
}
