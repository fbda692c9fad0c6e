// The twins of the functions in `tests/udf/mirror`.

import * as weir from "weir-udf";

const { aggregate, array, bool, decimal, int, ip, long, mapper, nullable, pair, reducer, scalar, string, struct } =
  weir;

const everything = struct({
  flag: nullable(bool),
  small: nullable(int),
  large: nullable(long),
  real: nullable(weir.double),
  exact: nullable(decimal(12, 2)),
  text: nullable(string),
  bytes: nullable(weir.binary),
  day: nullable(weir.date),
  at: nullable(weir.timestamp),
  any: nullable(weir.json),
  grid: nullable(array(nullable(array(nullable(bool))))),
  index: nullable(weir.map(int, nullable(array(string)))),
});

export const mirror = scalar({ takes: [everything], gives: everything }, (all) => all);

const nudges = {
  flag: (flag) => !flag,
  small: (small) => small / 2,
  large: (large) => large / 2n,
  real: (real) => real / 2,
  exact: (cents) => cents + 1n,
  text: (text) => text.replace(/^é/, ""),
  bytes: (bytes) => bytes.slice(1),
  day: (day) => new Date(day.setUTCDate(day.getUTCDate() + 1)),
  at: (at) => Object.assign(new Date(at.getTime() + 1), { microseconds: at.microseconds }),
  any: (value) => [value],
  grid: (grid) => grid.toReversed(),
  index: (index) => new Map([...index].map(([key, value]) => [key + 1, value])),
};

export const nudged = scalar(
  {
    about:
      "A value that is misread and then miswritten in the same way would pass through `mirror`, but not through this.",
    takes: [everything],
    gives: everything,
  },
  (all) => Object.fromEntries(Object.entries(all).map(([name, it]) => [name, it === null ? null : nudges[name](it)])),
);

export const negated = scalar({ takes: [decimal(38, 10)], gives: decimal(38, 10) }, (number) => -number);
export const spelled = scalar({ takes: [ip], gives: string }, (address) => address);
export const address = scalar({ takes: [string], gives: ip }, (text) => text);
export const total = scalar({ takes: [array(long)], gives: long }, (numbers) => numbers.reduce((a, b) => a + b, 0n));
export const orElse = scalar({ takes: [nullable(int), int], gives: int }, (number, fallback) => number ?? fallback);

function checked(number) {
  if (number % 2n) throw new RangeError(`${number} is odd`);
  return number;
}

export const half = scalar({ takes: [long], gives: long }, (number) => checked(number) / 2n);

export const noisy = scalar({ takes: [long], gives: long }, (number) => {
  console.log("saw", number);
  return number;
});

const wordList = weir.prepared((bytes) => {
  console.error("prepared");
  return new Set(new TextDecoder().decode(bytes).split("\n"));
});

export const listed = scalar({ takes: [string, wordList], gives: bool }, (word, words) => words.has(word));

export const squares = weir.table({ takes: [long], gives: struct({ root: long, square: long }) }, function* (count) {
  for (let root = 1n; root <= count; root++) yield { root, square: root * root };
});

const weights = { sum: long, seen: array(long) };

export const weighted = aggregate(
  { takes: [long, nullable(long)], state: weights, gives: struct(weights) },
  class {
    sum = 0n;
    seen = [];

    add(value, weight) {
      this.merge({ sum: value * (weight ?? 1n), seen: [value] });
    }

    merge(other) {
      this.sum += other.sum;
      for (const value of other.seen) this.seen.push(value);
    }

    finish() {
      return { sum: this.sum, seen: this.seen.sort((a, b) => Number(a - b)).slice(0, 3) };
    }
  },
);

export const byRemainder = mapper({ takes: [long, long], gives: pair(long, long) }, (number, divisor) =>
  divisor ? [[number % divisor, number]] : null,
);

export const leaps = reducer(
  {
    about: "Each value that is at least `least` above the one before, and then the number of values, negated.",
    takes: [long, long, long],
    gives: pair(long, long),
  },
  class {
    constructor(key, least) {
      Object.assign(this, { key, least, last: null, count: 0 });
    }

    *add(value) {
      if (this.last !== null && value - this.last >= this.least) yield [this.key, value];
      this.last = value;
      this.count++;
    }

    finish() {
      return [[this.key, -this.count]];
    }
  },
);
