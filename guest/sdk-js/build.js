// Bundles the project in the current folder, and writes its component to the path that is given. `weir udf build` runs it.

import { readFileSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { fileURLToPath } from "node:url";
import { componentize } from "componentize-qjs";
import { build } from "esbuild";
import { withWrittenPlaces } from "./trace.js";

const here = (/** @type {string} */ name) => fileURLToPath(new URL(name, import.meta.url));
const quoted = JSON.stringify;

async function bundle() {
  const { main = "functions.js" } = JSON.parse(readFileSync("package.json", "utf8"));
  const contents = `
    import ${quoted(here("globals.js"))};
    import { component } from ${quoted(here("component.js"))};
    import * as module from ${quoted(`./${main}`)};
    export const functions = component(module);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    format: "esm",
    platform: "browser",
    target: "es2023",
    alias: { "weir-udf": here("index.js") },
    external: ["weir:udf/*"],
    outfile: "bundle.js",
    sourcemap: "external",
    sourcesContent: false,
    write: false,
    logLevel: "warning",
  });
  const [map, code] = outputFiles.map((file) => file.text);
  return { code, map: JSON.parse(map) };
}

/**
 * @param {Awaited<ReturnType<typeof bundle>>} bundled
 * @returns {import("./trace.js").Origins}
 */
function originsOf({ code, map }) {
  const [sourceMap, renamed] = [new SourceMap(map), new Map()];
  const lines = code.split("\n").map((text, line) => {
    // esbuild makes a name unique by putting a number after it.
    for (const { 0: name, index } of text.matchAll(/[\w$]+\d\b/g)) {
      const written = Reflect.get(sourceMap.findEntry(line, index), "name");
      if (written && name.startsWith(written)) renamed.set(name, written);
    }
    const entry = sourceMap.findEntry(line, text.length);
    if (!("originalSource" in entry) || /^(weir-sdk\/|<stdin>)/.test(entry.originalSource)) return 0;
    return /** @type {[number, number]} */ ([map.sources.indexOf(entry.originalSource), entry.originalLine + 1]);
  });
  return { files: map.sources, lines, renamed: [...renamed] };
}

const bundled = await bundle().catch((error) => {
  // esbuild shows its own.
  if (!error.errors) console.error(String(error));
  process.exit(1);
});
const origins = originsOf(bundled);
try {
  // On the bundle's first line, so that the others keep their numbers.
  const jsSource = `globalThis.weirOrigins = ${quoted(origins)}; ${bundled.code}`;
  const { component } = await componentize({ witPath: here("wit/udf.wit"), jsSource, sync: true });
  writeFileSync(process.argv[2], component);
} catch (error) {
  console.error(withWrittenPlaces(String(error).replace(/^.*module evaluation: /, ""), origins));
  process.exit(1);
}
