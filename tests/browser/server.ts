// A real `weir serve` on loopback, with a data folder of its own.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const repository = join(import.meta.dirname, "../..");

const WEIR = process.env.WEIR ?? join(repository, "target/debug/weir");

export class Server {
  private tenants = 0;

  private constructor(
    readonly url: string,
    private readonly data: string,
    private readonly child: ChildProcess,
  ) {}

  static async start() {
    const data = mkdtempSync(join(tmpdir(), "weir-browser-"));
    const child = spawn(WEIR, ["serve", "--data", data, "--listen", "127.0.0.1:0"], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    const said: string[] = [];
    const url = await new Promise<string>((resolve, reject) => {
      child.on("error", reject).on("close", () => reject(new Error(`the server stopped: ${said.join("\n")}`)));
      createInterface(child.stderr).on("line", (line) => {
        said.push(line);
        const [, url] = /listening on (\S+)/.exec(line) ?? [];
        if (url) resolve(url);
      });
    });
    return new Server(url, data, child);
  }

  /** Runs `weir tenant`, and gives the last line that it prints. */
  tenant(...words: string[]) {
    const printed = execFileSync(WEIR, ["tenant", ...words, "--data", this.data], { encoding: "utf8", stdio: "pipe" });
    return printed.trim().split("\n").at(-1) ?? "";
  }

  addTenant(options: string[]) {
    const name = `team${++this.tenants}`;
    return { name, token: this.tenant("add", name, ...options) };
  }

  async stop() {
    this.child.kill("SIGKILL");
    await once(this.child, "close");
    rmSync(this.data, { recursive: true });
  }
}
