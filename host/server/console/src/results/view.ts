import { signal } from "@preact/signals";

/** How results are shown. It holds from one run to the next, so that a chart can be refined. */
export const view = signal<"table" | "chart">("table");
