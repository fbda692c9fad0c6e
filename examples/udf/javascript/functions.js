// The functions of `billing` and `words`, in JavaScript.

import { aggregate, json, long, mapper, nullable, pair, reducer, scalar, string, table } from "weir-udf";

export const charge = scalar(
  { about: "What a flow costs: uploads are dear and downloads cheap.", takes: [long, long], gives: long },
  (up, down) => up * 3n + down / 7n,
);

export const site = scalar(
  { about: "A host's name after its first dot, or all of it.", takes: [string], gives: string },
  (host) => host.slice(host.indexOf(".") + 1),
);

export const toArray = scalar(
  { about: "The two texts as a JSON array.", takes: [string, string], gives: json },
  (first, second) => [first, second],
);

export const tokens = table({ about: "The words between white space.", takes: [string], gives: string }, (text) =>
  text.match(/\P{White_Space}+/gu),
);

export const longest = aggregate(
  {
    about: "The text with the most characters, and the least of those.",
    takes: [string],
    state: { best: nullable(string) },
    gives: nullable(string),
  },
  class {
    best = null;

    add(text) {
      const lead = this.best === null ? 1 : [...text].length - [...this.best].length;
      if (lead > 0 || (lead === 0 && text < this.best)) this.best = text;
    }

    merge(other) {
      if (other.best !== null) this.add(other.best);
    }

    finish() {
      return this.best;
    }
  },
);

export const countWords = mapper(
  { about: "Each word, with a count of one.", takes: [string], gives: pair(string, long) },
  function* (text) {
    for (const word of tokens(text) ?? []) yield [word, 1n];
  },
);

export const addUp = reducer(
  {
    about: "Each key with the sum of its values. It gives what it takes, so it can also combine.",
    takes: [string, long],
    gives: pair(string, long),
  },
  class {
    constructor(key) {
      this.key = key;
      this.total = 0n;
    }

    add(value) {
      this.total += value;
    }

    *finish() {
      yield [this.key, this.total];
    }
  },
);
