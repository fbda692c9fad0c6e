import { strFromU8, unzipSync } from "fflate";

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

const textOf = (xml: string) => xml.replace(/<[^>]*>/g, "").replace(/&(\w+);/g, (_, name) => ENTITIES[name] ?? name);

/** The first sheet's cells by their references: text as a string, a number as a number, and a formula as an object. */
export function cellsOf(workbook: Buffer) {
  const parts = unzipSync(workbook);
  const part = (name: string) => strFromU8(parts[name] ?? new Uint8Array());
  const shared = [...part("xl/sharedStrings.xml").matchAll(/<si>(.*?)<\/si>/gs)].map(([xml]) => textOf(xml));
  const cells = [...part("xl/worksheets/sheet1.xml").matchAll(/<c r="(\w+)"([^>/]*)>(.*?)<\/c>/gs)];
  return Object.fromEntries(
    cells.map(([, reference, attributes = "", xml = ""]) => {
      const text = textOf(xml);
      if (xml.includes("<f")) return [reference, { formula: text }];
      if (attributes.includes('t="s"')) return [reference, shared[Number(text)]];
      return [reference, attributes.includes('t="inlineStr"') ? text : Number(text)];
    }),
  );
}
