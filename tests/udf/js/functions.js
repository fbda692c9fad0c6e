// The example, the twins of `mirror`, and functions that go wrong.

import ms from "ms";
import { aggregate, array, int, json, long, nullable, pair, scalar, string, struct, table } from "weir-udf";

export * from "./example.js";
export * from "./mirror.js";

export const attempt = scalar({ takes: [string, string], gives: string }, (what, target) => {
  const held = [];
  const attempts = {
    loop() {
      for (;;);
    },
    sleep() {
      for (const end = Date.now() + 1; Date.now() < end; );
    },
    hog() {
      for (;;) held.push(new Uint8Array(1 << 20));
    },
    recursion: () => `${attempt(what, target)}.`,
    read: () => process.getBuiltinModule("fs").readFileSync(target, "utf8"),
    write: () => process.getBuiltinModule("fs").writeFileSync(target, "changed"),
    connect: () => fetch(`http://127.0.0.1:${target}/`),
    environment: () => process.env[target],
    exit: () => process.exit(0),
  };
  return attempts[what]();
});

export const chance = scalar({ takes: [], gives: string }, () => `${new Date().getUTCFullYear()} ${Math.random()}`);

export const withPackage = scalar({ takes: [long], gives: string }, (time) => ms(Number(time), { long: true }));

const misfits = { int: [2 ** 31, 0], long: [0, 2n ** 63n], fraction: [0, 0.5], text: [0, "1"], pair: [1, 2, 3] };

export const misfit = scalar({ takes: [string], gives: pair(int, long) }, (which) => misfits[which]);

export const forgetful = aggregate(
  { takes: [long], state: { kept: long }, gives: long },
  class {
    kept = 0n;

    add(value) {
      this.lost = value;
    }

    merge() {}

    finish() {
      return this.kept;
    }
  },
);

export const pushed = scalar({ takes: [array(long), long], gives: long }, (items, item) => items.push(item));

export const unlisted = table({ takes: [string], gives: string }, (text) => text);

export const promisedJson = scalar({ takes: [], gives: json }, () => Promise.resolve(1));

export const promisedStruct = scalar({ takes: [], gives: struct({ n: nullable(int) }) }, () => Promise.resolve({}));

export const middle = scalar({ takes: [string], gives: string }, (text) => {
  const bytes = new TextEncoder().encode(text);
  return new TextDecoder().decode(new DataView(bytes.buffer, 1, bytes.length - 2));
});
