// Exports a module's functions as the world `udf`.

/** @import { Batch } from "./instance.js" */
import { exported } from "./functions.js";
import { Instance } from "./instance.js";
import { withWrittenPlaces, writtenName } from "./trace.js";

/**
 * `build.js` defines this ahead of the bundle.
 * @type {import("./trace.js").Origins}
 */
const origins = Reflect.get(globalThis, "weirOrigins");

/** @param {Record<string, unknown>} module */
export function component(module) {
  const functions = exported(module);
  /** @type {any} */
  let instance;
  /** @type {(index: number, constants: (Batch | null)[]) => void} */
  const open = (index, constants) => {
    instance = new Instance(functions[index], constants);
  };
  const forward = (/** @type {keyof Instance} */ method) => [method, explained((...all) => instance[method](...all))];
  return {
    describe: () =>
      functions.map(({ name, about = "", kind, takes, parameters, gives, state }) => ({
        name,
        about,
        kind,
        parameters: takes.map((type, at) => ({
          name: writtenName(parameters[at], origins),
          type: type.name,
          seesNull: type.nullable ?? false,
          constant: type.constant ?? false,
        })),
        returns: gives.name,
        state: state?.name ?? null,
      })),
    open: explained(open),
    ...Object.fromEntries(/** @type {const} */ (["call", "update", "merge", "take", "feed", "pull"]).map(forward)),
  };
}

/**
 * Turns any exception into an error of `udf.wit`, which is a string that is thrown.
 * @param {(...values: any[]) => unknown} call
 */
function explained(call) {
  return (/** @type {unknown[]} */ ...values) => {
    try {
      return call(...values);
    } catch (error) {
      const text = error instanceof Error ? `${error}\n${error.stack}` : String(error);
      throw withWrittenPlaces(text, origins).toWellFormed();
    }
  };
}
