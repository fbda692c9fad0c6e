// The fixtures: each test has a tenant of its own, and an analyst who is signed in as it.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test as base, expect, type Page } from "@playwright/test";
import { repository, Server } from "./server";

export { expect };

/** What a user can do in the page. */
export class Analyst {
  constructor(readonly page: Page) {}

  get editor() {
    return this.page.getByRole("textbox", { name: "Script" });
  }

  get status() {
    return this.page.getByRole("status");
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  tab(name: string) {
    return this.page.getByRole("tab", { name, exact: true });
  }

  async signIn(token: string) {
    await this.page.getByLabel("Token").fill(token);
    await this.button("Sign in").click();
  }

  async choose(files: Record<string, string | Buffer>) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.button("Upload").click();
    await (await chooser).setFiles(
      Object.entries(files).map(([name, content]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) })),
    );
  }

  async upload(files: Record<string, string | Buffer>) {
    await this.choose(files);
    for (const name of Object.keys(files)) await expect(this.button(name)).toBeVisible();
  }

  async uploadExamples(...paths: string[]) {
    await this.upload(
      Object.fromEntries(paths.map((path) => [basename(path), readFileSync(join(repository, "examples", path))])),
    );
  }

  /** Clicks one of the buttons that a line of the sidebar shows under the pointer. */
  async act(verb: string, name: string) {
    await this.button(name).hover();
    await this.button(`${verb} ${name}`).click();
  }

  async write(script: string) {
    await this.editor.press("ControlOrMeta+a");
    await this.editor.press("Delete");
    await this.page.keyboard.insertText(script);
  }

  /** Waits for the run that `start` begins to end so. */
  async finish(start: () => Promise<void>, state = "Done") {
    await Promise.all([
      this.page.waitForResponse((reply) => reply.request().method() === "POST" && reply.url().endsWith("/jobs"), {
        timeout: 0,
      }),
      start(),
    ]);
    await expect(this.status).toContainText(state, { timeout: 90_000 });
  }

  async run(script: string, state?: string) {
    await this.write(script);
    await this.finish(() => this.editor.press("ControlOrMeta+Enter"), state);
  }

  /** Clicks a file, a table or a column. */
  async open(name: string) {
    await this.finish(() => this.button(name).click());
  }

  async expectRows(rows: string[][]) {
    const shown = () =>
      this.page
        .locator("tbody tr")
        .evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent)));
    await expect.poll(shown).toEqual(rows);
  }

  async download(start: () => Promise<void>) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), start()]);
    return { name: download.suggestedFilename(), content: readFileSync(await download.path()) };
  }
}

interface Fixtures {
  /** Options for `weir tenant add`. */
  quotas: string;
  tenant: { name: string; token: string };
  /** Someone at the sign-in page. */
  visitor: Analyst;
  analyst: Analyst;
}

export const test = base.extend<Fixtures, { server: Server }>({
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const server = await Server.start();
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  quotas: ["", { option: true }],
  tenant: ({ server, quotas }, use) => use(server.addTenant(quotas.split(" ").filter(Boolean))),

  /** Fails any test in which the page throws, opens an alert, breaks its own policy or turns to another origin. */
  async visitor({ page, server }, use) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(`${error.stack}`));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on(
      "console",
      (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page
      .context()
      .on("request", (request) => new URL(request.url()).origin !== server.url && faults.push(request.url()));
    await page.goto(server.url);
    await use(new Analyst(page));
    expect(faults).toEqual([]);
  },

  async analyst({ visitor, tenant }, use) {
    await visitor.signIn(tenant.token);
    await expect(visitor.editor).toBeVisible();
    await use(visitor);
  },
});
