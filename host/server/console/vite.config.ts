import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that a proxy can serve weir under a prefix.
  base: "./",
  build: {
    target: ["chrome123", "firefox128", "safari17.5"],
    license: { fileName: "licenses.txt" },
    modulePreload: false,
    chunkSizeWarningLimit: 800,
    // ../src/console.rs builds these names into the binary.
    rolldownOptions: { output: { entryFileNames: "console.js", assetFileNames: "console[extname]" } },
  },
  server: { proxy: { "/v1": process.env.WEIR_URL ?? "http://127.0.0.1:7878" } },
});
