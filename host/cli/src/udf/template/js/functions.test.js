import assert from "node:assert/strict";
import test from "node:test";
import { greet } from "./functions.js";

test("a greeting has the name in it", () => {
  assert.equal(greet("Ada"), "Hello Ada");
});
