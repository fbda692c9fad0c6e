// What the server sends, as far as the console uses it. /openapi.json has the rest.

export interface Problem {
  message: string;
  hint: string | null;
  notes: string[];
  /** `start` and `end` count the script's UTF-8 bytes. */
  span: { start: number; end: number; line: number } | null;
}

export interface Me {
  name: string;
  version: string;
  quotas: {
    memory: number;
    threads: number;
    disk: number;
    upload: number;
    jobs: number;
    timeout_seconds: number;
    keep_seconds: number;
  };
  usage: { disk: number; queued: number; running: number; jobs: number; cpu_seconds: number; bytes_read: number };
  mounts: { name: string; read_only: boolean }[];
}

export interface Entry {
  name: string;
  path: string;
  kind: "file" | "folder" | "mount";
  size: number | null;
}

export interface Listing {
  files: Entry[];
  more: boolean;
}

export interface Column {
  name: string;
  type: string;
  description?: string;
}

export interface Table {
  name: string;
  columns: Column[];
}

/** Files, with the read options that decide their columns. */
export interface FileSource {
  path: string;
  columns?: string;
  format?: string;
}

export interface Language {
  statements: string[];
  keywords: string[];
  functions: { name: string; signature: string; about: string }[];
}

export type Params = Record<string, string>;

export interface Result {
  number: number;
  kind: "rows" | "value";
  rows: number;
  columns: Column[];
}

export interface Job {
  id: string;
  state: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  script: string;
  params: Params;
  submitted: string;
  started: string | null;
  ended: string | null;
  error: Problem | null;
  progress: { done: number; total: number | null; compiling: string | null } | null;
  bytes_read: number;
  log: { kind: "note" | "warning" | "udf"; text: string }[];
  results: Result[];
}

/** Every value is text, since a JavaScript number would round a long or a decimal. */
export type Cell = string | null;
export type Row = Cell[];
