// The server's routes.

import { put, request, requestJson } from "./http";
import type { Column, FileSource, Job, Language, Listing, Me, Params, Problem, Row, Table } from "./types";

const file = (path: string) => `files/${encodeURIComponent(path)}`;
const result = (job: string, number: number) => `jobs/${job}/results/${number}`;

export const api = {
  me: (token?: string) => requestJson<Me>("me", { token }),
  language: () => requestJson<Language>("language"),

  list: (folder: string, after?: string) =>
    requestJson<Listing>("files", { query: { folder: folder || undefined, after } }),
  read: async (path: string) => (await request(file(path))).blob(),
  write: (path: string, body: Blob, onProgress: (sent: number) => void, signal: AbortSignal) =>
    put(file(path), body, onProgress, signal),
  delete: (path: string, recursive: boolean) => request(file(path), { method: "DELETE", query: { recursive } }),
  columns: async (source: FileSource) =>
    (await requestJson<{ columns: Column[] }>("columns", { query: { ...source } })).columns,
  tables: async () => (await requestJson<{ tables: Table[] }>("tables")).tables,

  check: async (script: string, params: Params) =>
    (await requestJson<{ error: Problem | null }>("check", { method: "POST", json: { script, params } })).error,
  submit: (script: string, params: Params) => requestJson<Job>("jobs", { method: "POST", json: { script, params } }),
  job: (id: string, wait?: number) => requestJson<Job>(`jobs/${id}`, { query: { wait } }),
  jobs: (before?: string) => requestJson<{ jobs: Job[]; more: boolean }>("jobs", { query: { before } }),
  cancel: (id: string) => requestJson<Job>(`jobs/${id}`, { method: "DELETE" }),
  purge: (id: string) => requestJson<Job>(`jobs/${id}`, { method: "DELETE", query: { purge: true } }),

  /** May give fewer than `limit`, where rows are large. */
  rows: async (job: string, number: number, offset: number, limit: number) =>
    (await requestJson<{ rows: Row[] }>(`${result(job, number)}/rows`, { query: { offset, limit } })).rows,
  download: async (job: string, number: number, format: string) =>
    (await request(result(job, number), { query: { format } })).blob(),
};
