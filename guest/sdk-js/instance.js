// The loops that run each kind of function over a batch.

/** @import { Type } from "./columns.js" */
/** @import { Exported } from "./functions.js" */
import { read, write } from "./columns.js";

/** @typedef {{ rows: number, buffers: Uint8Array[] }} Batch */

// A pull aims at whichever of these comes first.
const PULL_ROWS = 2048;
const PULL_BYTES = 1 << 20;
// A larger constant is one object for all rows, since a batch of its copies might not fit in memory.
const MOST_COPIED_BYTES = 4096;

/**
 * @param {Type} type
 * @param {unknown[]} values
 * @returns {Batch}
 */
function batchOf(type, values) {
  const batch = { rows: values.length, buffers: [] };
  write(type, values, batch.buffers);
  return batch;
}

/** @param {Batch} batch */
function sizeOf({ buffers }) {
  return buffers.reduce((sum, buffer) => sum + buffer.length, 0);
}

/**
 * Makes a column of any length. As in any other, a function may change one row's value and not the next row's.
 * @param {Type} type
 * @param {Batch} constant
 * @returns {(rows: number) => unknown[]}
 */
function repeater(type, constant) {
  const isShared = type.constant || sizeOf(constant) > MOST_COPIED_BYTES;
  const buffers = () => constant.buffers.map((buffer) => (isShared ? buffer : buffer.slice()));
  const copy = () => read(type, buffers(), 1)[0];
  const value = copy();
  if (isShared || typeof value !== "object") return (rows) => new Array(rows).fill(value);
  return (rows) => Array.from({ length: rows }, copy);
}

/**
 * Calls `body` with a row's values. Spreading them takes longer than most functions do.
 * @param {Function} body
 * @param {ArrayLike<unknown>[]} columns
 * @returns {(row: number) => any}
 */
function caller(body, columns) {
  const [a, b, c] = columns;
  if (columns.length === 1) return (row) => body(a[row]);
  if (columns.length === 2) return (row) => body(a[row], b[row]);
  if (columns.length === 3) return (row) => body(a[row], b[row], c[row]);
  return (row) => body(...columns.map((column) => column[row]));
}

/**
 * @param {any} given
 * @returns {Iterable<unknown>}
 */
function rowsOf(given) {
  if (typeof given === "object" && Symbol.iterator in given) return given;
  throw new TypeError("it must yield its rows, or return an array of them");
}

/** One use of one function in one task. */
export class Instance {
  /** @type {any[]} */
  groups = [];
  /**
   * A reducer's state, while a key has begun and not ended.
   * @type {any}
   */
  key = null;
  /**
   * Fills `rows` and `parents`, and pauses whenever there are enough.
   * @type {Iterator<void>}
   */
  pending = [].values();
  /** @type {unknown[]} */
  rows = [];
  /** @type {number[]} */
  parents = [];
  // It starts small, since the size of rows is known only once they are written.
  pullRows = 16;

  /**
   * @param {Exported} declared
   * @param {(Batch | null)[]} constants
   */
  constructor(declared, constants) {
    this.declared = declared;
    this.constants = constants.map((batch, at) => batch && repeater(declared.takes[at], batch));
  }

  /** @param {Batch} batch */
  columns({ rows, buffers }) {
    return this.declared.takes.map((type, at) => this.constants[at]?.(rows) ?? read(type, buffers, rows));
  }

  /** @param {Batch} batch */
  call(batch) {
    const [call, results] = [caller(this.declared.body, this.columns(batch)), /** @type {unknown[]} */ ([])];
    for (let row = 0, rows = batch.rows; row < rows; row++) results[row] = call(row);
    return batchOf(this.declared.gives, results);
  }

  /** @param {number} count */
  grow(count) {
    while (this.groups.length < count) this.groups.push(new this.declared.body());
  }

  /**
   * @param {string} method
   * @param {ArrayLike<number>} groups
   * @param {number} count
   * @param {ArrayLike<unknown>[]} columns
   */
  change(method, groups, count, columns) {
    this.grow(count);
    const states = Array.from(groups, (group) => this.groups[group]);
    const call = caller(Function.prototype.call.bind(this.declared.body.prototype[method]), [states, ...columns]);
    for (let row = 0, rows = states.length; row < rows; row++) {
      const given = call(row);
      if (given !== undefined && given !== states[row]) {
        throw new TypeError(`\`${method}\` must change \`this\` and return nothing`);
      }
    }
  }

  /** @type {(groups: ArrayLike<number>, count: number, batch: Batch) => void} */
  update(groups, count, batch) {
    this.change("add", groups, count, this.columns(batch));
  }

  /** @type {(groups: ArrayLike<number>, count: number, batch: Batch) => void} */
  merge(groups, count, { rows, buffers }) {
    const { body, state } = this.declared;
    const others = Array.from(read(/** @type {Type} */ (state), buffers, rows), (it) => Object.assign(new body(), it));
    this.change("merge", groups, count, [others]);
  }

  /** @type {(first: number, count: number, results: boolean) => Batch} */
  take(first, count, results) {
    const { body, gives, state, kept } = this.declared;
    this.grow(first + count);
    const states = this.groups.slice(first, first + count);
    for (let group = first; group < first + count; group++) this.groups[group] = new body();
    if (results) {
      const finished = states.map((it) => it.finish());
      return batchOf(gives, finished);
    }
    for (const name of new Set(states.flatMap(Object.keys))) {
      if (!kept?.includes(name)) {
        throw new TypeError(`\`this.${name}\` would be lost when states merge; declare it in \`state\``);
      }
    }
    return batchOf(/** @type {Type} */ (state), states);
  }

  /** @type {(batch: Batch, keyEnds: ArrayLike<number>) => void} */
  feed(batch, keyEnds) {
    const columns = this.columns(batch);
    this.pending = this.declared.kind === "reducer" ? this.reduce(columns, keyEnds) : this.expand(columns, batch.rows);
  }

  /**
   * @param {ArrayLike<unknown>[]} columns
   * @param {number} count
   */
  *expand(columns, count) {
    const call = caller(this.declared.body, columns);
    for (let parent = 0; parent < count; parent++) {
      for (const row of rowsOf(call(parent) ?? [])) {
        this.parents.push(parent);
        if (this.rows.push(row) === this.pullRows) yield;
      }
    }
  }

  /**
   * @param {ArrayLike<unknown>[]} columns
   * @param {ArrayLike<number>} keyEnds
   */
  *reduce([keys, values, ...constants], keyEnds) {
    for (let at = 0, ends = 0; at < keys.length || ends < keyEnds.length; ) {
      let given;
      if (keyEnds[ends] === at) {
        given = this.key?.finish();
        this.key = null;
        ends++;
      } else {
        this.key ??= new this.declared.body(keys[at], ...constants.map((column) => column[at]));
        given = this.key.add(values[at++]);
      }
      if (given === undefined || given === null) continue;
      for (const row of rowsOf(given)) if (this.rows.push(row) === this.pullRows) yield;
    }
  }

  pull() {
    [this.rows, this.parents] = [[], []];
    const done = this.pending.next().done === true;
    const batch = batchOf(this.declared.gives, this.rows);
    if (!done) this.pullRows = Math.min(PULL_ROWS, Math.ceil((batch.rows * PULL_BYTES) / sizeOf(batch)));
    return { batch, parents: this.parents, done };
  }
}
