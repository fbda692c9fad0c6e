// Reads and writes the buffers of a batch, as `udf.wit` lays them out, a whole column at a time.

import { decode, encode } from "./utf8.js";

/**
 * Which rows hold values, or `null` if all do. The others may hold anything.
 * @typedef {boolean[] | null} Mask
 */

/**
 * The buffers that follow a column's validity bitmap. `read` takes them off the front, and `blank` is written in the
 * place of a NULL.
 * @typedef {object} Layout
 * @property {unknown} blank
 * @property {(buffers: Uint8Array[], rows: number, valid: Mask) => ArrayLike<any>} read
 * @property {(values: any[], out: Uint8Array[]) => void} write
 */

/**
 * One of QL's types, which a function takes as `T` and gives as `G`. `dump` makes a value for the layout, or
 * `undefined` if what it is given is not of this type.
 * @template [T=any]
 * @template [G=T]
 * @typedef {object} Type
 * @property {string} name
 * @property {Layout} layout
 * @property {(stored: any) => T} [load]
 * @property {(value: G) => unknown} dump
 * @property {boolean} [nullable]
 * @property {boolean} [constant]
 */

/**
 * @param {Type} type
 * @param {Uint8Array[]} buffers
 * @param {number} rows
 * @param {Mask} wanted
 * @returns {ArrayLike<any>}
 */
export function read({ name, layout, load, nullable }, buffers, rows, wanted = null) {
  const validity = next(buffers);
  const valid =
    validity.length === 0
      ? wanted
      : unpack(validity, rows).map((present, row) => {
          if (wanted && !wanted[row]) return false;
          if (present || nullable) return present;
          throw new TypeError(`an argument holds a NULL ${name} inside it; declare that as nullable(…)`);
        });
  const stored = layout.read(buffers, rows, valid);
  if (!valid && !load) return stored;
  const values = [];
  for (let row = 0; row < rows; row++) {
    values[row] = valid && !valid[row] ? null : load ? load(stored[row]) : stored[row];
  }
  return values;
}

/**
 * @param {Type} type
 * @param {any[]} values They are overwritten.
 * @param {Uint8Array[]} out
 */
export function write({ name, layout, dump, nullable }, values, out) {
  // JSON has a null of its own.
  const none = name === "json" && !nullable ? undefined : null;
  const rows = values.length;
  /** @type {Mask} */
  let valid = null;
  for (let row = 0; row < rows; row++) {
    const value = values[row];
    if (value === undefined || value === none) {
      valid ??= new Array(rows).fill(true);
      valid[row] = false;
      values[row] = layout.blank;
    } else {
      values[row] = dump(value) ?? refuse(value, name);
    }
  }
  out.push(valid ? pack(valid) : new Uint8Array());
  layout.write(values, out);
}

/**
 * @param {any} value
 * @param {string} name
 */
function refuse(value, name) {
  const shown = `the ${value.constructor?.name ?? "object"} \`${value.toString ? String(value).slice(0, 60) : ""}\``;
  throw new TypeError(`it gave ${shown}, which does not fit ${name}`);
}

/** @param {Uint8Array[]} buffers */
const next = (buffers) => /** @type {Uint8Array} */ (buffers.shift());

/**
 * @param {Uint8Array} bitmap
 * @param {number} rows
 */
function unpack(bitmap, rows) {
  const flags = [];
  for (let row = 0; row < rows; row++) flags[row] = (bitmap[row >> 3] & (1 << (row & 7))) !== 0;
  return flags;
}

/** @param {boolean[]} flags */
function pack(flags) {
  const bitmap = new Uint8Array((flags.length + 7) >> 3);
  for (let row = 0; row < flags.length; row++) if (flags[row]) bitmap[row >> 3] |= 1 << (row & 7);
  return bitmap;
}

/** @param {Uint8Array[]} buffers */
const nextOffsets = (buffers) => new Int32Array(next(buffers).slice().buffer);

/** @param {{ length: number }[]} values */
function offsetsOf(values) {
  const rows = values.length;
  const offsets = new Int32Array(rows + 1);
  for (let row = 0, end = 0; row < rows; row++) {
    end += values[row].length;
    offsets[row + 1] = end;
  }
  return new Uint8Array(offsets.buffer);
}

/**
 * @template T
 * @param {{ slice(start: number, end: number): T }} whole
 * @param {Int32Array} offsets
 */
function cut(whole, offsets) {
  const pieces = [];
  for (let row = 0, rows = offsets.length - 1; row < rows; row++) {
    pieces[row] = whole.slice(offsets[row], offsets[row + 1]);
  }
  return pieces;
}

/** @param {Uint8Array[]} pieces */
function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let end = 0;
  for (const piece of pieces) {
    whole.set(piece, end);
    end += piece.length;
  }
  return whole;
}

/** @type {Layout} */
export const bits = {
  blank: false,
  read: (buffers, rows) => unpack(next(buffers), rows),
  write: (values, out) => out.push(pack(values)),
};

/**
 * @param {new (source: any) => ArrayLike<unknown> & { buffer: ArrayBufferLike }} Numbers A typed array.
 * @returns {Layout}
 */
export const numbers = (Numbers) => ({
  blank: new Numbers(1)[0],
  read: (buffers) => new Numbers(next(buffers).slice().buffer),
  write: (values, out) => out.push(new Uint8Array(new Numbers(values).buffer)),
});

/**
 * Its values are bigints.
 * @param {boolean} littleEndian
 * @returns {Layout}
 */
export function sixteenBytes(littleEndian) {
  const [low, high] = littleEndian ? [0, 8] : [8, 0];
  return {
    blank: 0n,
    read(buffers, rows) {
      const view = new DataView(next(buffers).slice().buffer);
      const upper = (/** @type {number} */ row) => view.getBigInt64(row * 16 + high, littleEndian) << 64n;
      return Array.from({ length: rows }, (_, row) => upper(row) | view.getBigUint64(row * 16 + low, littleEndian));
    },
    write(values, out) {
      const view = new DataView(new ArrayBuffer(values.length * 16));
      values.forEach((/** @type {bigint} */ value, row) => {
        view.setBigUint64(row * 16 + low, value, littleEndian);
        view.setBigInt64(row * 16 + high, value >> 64n, littleEndian);
      });
      out.push(new Uint8Array(view.buffer));
    },
  };
}

/** @type {Layout} */
export const bytes = {
  blank: new Uint8Array(),
  read(buffers) {
    const offsets = nextOffsets(buffers);
    return cut(next(buffers), offsets);
  },
  write: (values, out) => out.push(offsetsOf(values), joined(values)),
};

/**
 * In ASCII, offsets count characters too, so a column is decoded or encoded in one piece.
 * @type {Layout}
 */
export const text = {
  blank: "",
  read(buffers) {
    const [offsets, data] = [nextOffsets(buffers), next(buffers)];
    const whole = decode(data);
    return whole.length === data.length ? cut(whole, offsets) : cut(data, offsets).map(decode);
  },
  write(values, out) {
    const whole = values.join("");
    const data = encode(whole);
    out.push(offsetsOf(data.length === whole.length ? values : values.map(encode)), data);
  },
};

/**
 * Its values are arrays, with an item for each field.
 * @param {Type[]} types
 * @returns {Layout}
 */
export const fields = (types) => ({
  blank: [],
  read(buffers, rows, valid) {
    const columns = types.map((type) => read(type, buffers, rows, valid));
    return Array.from({ length: rows }, (_, row) => columns.map((column) => column[row]));
  },
  write(values, out) {
    for (const [at, type] of types.entries()) {
      const column = values.map((value) => value[at]);
      write(type, column, out);
    }
  },
});

/**
 * Its values are arrays: of an array's items, or of a map's pairs.
 * @param {Omit<Layout, "blank">} inner
 * @returns {Layout}
 */
export const items = (inner) => ({
  blank: [],
  read(buffers, rows, valid) {
    const offsets = nextOffsets(buffers);
    const wanted = valid?.flatMap((present, row) => new Array(offsets[row + 1] - offsets[row]).fill(present));
    return cut(Array.from(inner.read(buffers, offsets[rows], wanted ?? null)), offsets);
  },
  write(values, out) {
    out.push(offsetsOf(values));
    // `flat` would skip the holes in an array, which the offsets count.
    const all = [];
    for (const value of values) for (const item of value) all.push(item);
    inner.write(all, out);
  },
});
