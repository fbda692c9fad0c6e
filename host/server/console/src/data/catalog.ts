// What the tenant has: files, tables and their columns. Answers are kept until something may have changed them.

import { signal } from "@preact/signals";
import { refreshUsage } from "../account/session";
import { api } from "../api";
import { ApiError } from "../api/http";
import type { FileSource, Listing } from "../api/types";

/** Goes up whenever the answers are dropped. */
export const edition = signal(0);

const answers = new Map<string, Promise<unknown>>();

function kept<T>(question: unknown, load: () => Promise<T>) {
  const key = JSON.stringify(question);
  const answer = (answers.get(key) as Promise<T> | undefined) ?? load();
  answers.set(key, answer);
  answer.catch((error) => error instanceof ApiError && error.isPassing && answers.delete(key));
  return answer;
}

export function refreshCatalog() {
  answers.clear();
  edition.value += 1;
  refreshUsage();
}

export const tables = () => kept("tables", api.tables);
export const columnsOf = (source: FileSource) => kept(source, () => api.columns(source));

const pageOf = (folder: string, after?: string) => kept([folder, after], () => api.list(folder, after));

export async function listingOf(folder: string, pages: number): Promise<Listing> {
  let listing = await pageOf(folder);
  for (let page = 1; page < pages && listing.more; page++) {
    const next = await pageOf(folder, listing.files.at(-1)?.name);
    listing = { files: [...listing.files, ...next.files], more: next.more };
  }
  return listing;
}

export const folderOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/** Those of the paths that exist now. */
export async function existing(paths: string[]) {
  answers.clear();
  const present = new Set<string>();
  for (const folder of new Set(paths.map(folderOf))) {
    try {
      for (const { path } of (await listingOf(folder, Infinity)).files) present.add(path);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    }
  }
  return paths.filter((path) => present.has(path));
}
