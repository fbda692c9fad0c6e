// What QuickJS lacks, and functions and their libraries most expect.

import { log } from "weir:udf/host@1.0.0";
import { decode, encode } from "./utf8.js";

/** @param {unknown} value */
function show(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value, (_, inner) => {
      if (inner instanceof Map || inner instanceof Set || inner instanceof Uint8Array) return [...inner];
      return typeof inner === "bigint" ? JSON.rawJSON(String(inner)) : inner;
    });
  } catch {
    // It holds itself.
    return String(value);
  }
}

/** @param {unknown[]} values */
function print(...values) {
  log(values.map(show).join(" ").toWellFormed());
}

Object.assign(globalThis, {
  console: { log: print, info: print, debug: print, warn: print, error: print },
  TextEncoder: class {
    encode(text = "") {
      return encode(text.toWellFormed());
    }
  },
  TextDecoder: class {
    constructor(encoding = "utf-8") {
      if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`a function can decode only UTF-8, not ${encoding}`);
    }

    /** @param {ArrayBufferView | ArrayBuffer} source */
    decode(source) {
      const bytes = ArrayBuffer.isView(source)
        ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
        : new Uint8Array(source);
      return decode(bytes).replace(/^\uFEFF/, "");
    }
  },
});
