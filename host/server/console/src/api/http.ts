// Requests, and what their failures mean.

import { dropRefusedToken, savedToken } from "./token";
import type { Problem } from "./types";

export class ApiError extends Error {
  constructor(
    /** 0 if no reply came. */
    readonly status: number,
    readonly problem: Problem,
  ) {
    super(problem.message);
  }

  /** Whether the same request may succeed in a moment. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 502;
  }
}

export const plainProblem = (message: string, hint: string | null = null): Problem => ({
  message,
  hint,
  notes: [],
  span: null,
});

export const problemOf = (error: unknown) =>
  error instanceof ApiError ? error.problem : plainProblem(error instanceof Error ? error.message : String(error));

const unreachable = () =>
  new ApiError(0, plainProblem("the server cannot be reached", "check your connection, then try again"));

function refusal(status: number, body: string) {
  if (status === 401 && savedToken()) dropRefusedToken();
  try {
    return new ApiError(status, JSON.parse(body).error);
  } catch {
    // A proxy's own page.
    return new ApiError(status, plainProblem(`the server answered with status ${status}`));
  }
}

interface Options {
  method?: "POST" | "DELETE";
  query?: Record<string, string | number | boolean | undefined>;
  json?: unknown;
  token?: string;
}

export async function request(route: string, { method, query = {}, json, token }: Options = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  const url = new URL(`v1/${route}`, document.baseURI);
  url.search = new URLSearchParams(given).toString();
  const headers = new Headers({ Authorization: `Bearer ${token ?? savedToken()}` });
  if (json !== undefined) headers.set("Content-Type", "application/json");
  const reply = await fetch(url, { method, headers, body: JSON.stringify(json), cache: "no-store" }).catch(() => {
    throw unreachable();
  });
  if (!reply.ok) throw refusal(reply.status, await reply.text());
  return reply;
}

export const requestJson = async <T>(route: string, options?: Options): Promise<T> =>
  (await request(route, options)).json();

/** Not `fetch`, which cannot tell how much it has sent. */
export function put(route: string, body: Blob, onProgress: (sent: number) => void, signal: AbortSignal) {
  return new Promise<void>((resolve, reject) => {
    signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open("PUT", `v1/${route}`);
    xhr.setRequestHeader("Authorization", `Bearer ${savedToken()}`);
    xhr.upload.onprogress = (event) => onProgress(event.loaded);
    xhr.onload = () => (xhr.status < 300 ? resolve() : reject(refusal(xhr.status, xhr.responseText)));
    xhr.onerror = () => reject(unreachable());
    xhr.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}
