import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  outputDir: "../../target/browser-tests",
  reporter: "list",
  workers: 1,
  // A debug build of the server takes its time over the first job.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions: { executablePath: chromium },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    // Far from UTC, so that a time which the page shifts is noticed.
    timezoneId: "Asia/Kathmandu",
  },
});
