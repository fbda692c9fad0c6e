// What QuickJS and weir have, and TypeScript's own library lacks.

declare module "weir:udf/host@1.0.0" {
  export function log(line: string): void;
}

interface JSON {
  rawJSON(text: string): unknown;
}
