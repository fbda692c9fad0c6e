// The run that the page shows: starting it, following it and cancelling it.

import { computed, signal } from "@preact/signals";
import { api } from "../api";
import { ApiError, problemOf } from "../api/http";
import { USER_KEYS } from "../api/token";
import type { Job, Params, Problem } from "../api/types";
import { refreshCatalog } from "../data/catalog";
import { params, script } from "../editor/draft";
import { reportAs } from "../ui/Toasts";

export interface Attempt {
  script: string;
  params: Params;
  /** Absent until the server has accepted it. */
  job?: Job;
  /** Why it was refused, or can no longer be followed. */
  problem?: Problem;
  isOutOfTouch?: boolean;
}

const SHOWN = `${USER_KEYS}job`;
const POLL_SECONDS = 0.4;
const RETRY_MS = 2000;

export const attempt = signal<Attempt | null>(null);

export const isActive = (job: Job) => job.state === "queued" || job.state === "running";

export const isBusy = computed(
  () => !!attempt.value && !attempt.value.problem && (!attempt.value.job || isActive(attempt.value.job)),
);

export const failure = computed(() => {
  const shown = attempt.value;
  const problem = shown?.problem ?? (shown?.job?.state === "failed" ? shown.job.error : null);
  return shown && problem ? { script: shown.script, params: shown.params, problem } : null;
});

/** Shows a job, and keeps it current until it ends or another takes its place. */
export async function follow(first: Job) {
  let shown: Attempt = { script: first.script, params: first.params, job: first };
  attempt.value = shown;
  sessionStorage.setItem(SHOWN, first.id);
  while (isBusy.value) {
    let next: Attempt;
    try {
      next = { ...shown, job: await api.job(first.id, POLL_SECONDS), isOutOfTouch: false };
    } catch (error) {
      const isPassing = error instanceof ApiError && error.isPassing;
      if (isPassing) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      next = isPassing ? { ...shown, isOutOfTouch: true } : { ...shown, problem: problemOf(error) };
    }
    if (attempt.value !== shown) return;
    attempt.value = shown = next;
  }
  refreshCatalog();
}

export async function run() {
  if (!script.value.trim()) return;
  const started = { script: script.value, params: params.value };
  attempt.value = started;
  sessionStorage.removeItem(SHOWN);
  try {
    const job = await api.submit(started.script, started.params);
    if (attempt.value === started) follow(job);
  } catch (error) {
    if (attempt.value === started) attempt.value = { ...started, problem: problemOf(error) };
  }
}

export async function cancel() {
  const job = attempt.value?.job;
  if (job) await api.cancel(job.id).catch(reportAs("Could not cancel"));
}

/** After a reload, shows the same job again, unless it has expired. */
export async function resume() {
  const id = sessionStorage.getItem(SHOWN);
  const job = id && (await api.job(id).catch(() => null));
  if (job && !attempt.value) follow(job);
}
