// The script being written, and its parameters. They outlive a reload.

import { computed, effect, signal } from "@preact/signals";
import { USER_KEYS, userStorage } from "../api/token";
import type { Params } from "../api/types";
import { parametersOf } from "../ql/parameters";

export const script = signal("");
/** What was typed for each parameter, including those that the script no longer mentions. */
export const typed = signal(new Map<string, string>());
/** The name under which it was opened or saved. */
export const scriptPath = signal<string | null>(null);

export const parameters = computed(() => parametersOf(script.value));

/** What is sent. An empty field leaves the script's default in force. */
export const params = computed<Params>(() =>
  Object.fromEntries(
    [...typed.value].filter(([name, value]) => value && parameters.value.some((used) => used.name === name)),
  ),
);

export function keepDraft(tenant: string) {
  const [storage, key] = [userStorage(), `${USER_KEYS}draft.1.${tenant}`];
  const saved = JSON.parse(storage.getItem(key) ?? "{}");
  script.value = saved.script ?? "";
  typed.value = new Map(saved.typed);
  effect(() => {
    const draft = JSON.stringify({ script: script.value, typed: [...typed.value] });
    // Storage that is full must not stop the typing.
    queueMicrotask(() => storage.setItem(key, draft));
  });
}
