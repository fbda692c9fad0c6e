// Who is signed in.

import { signal } from "@preact/signals";
import { api } from "../api";
import type { Language, Me } from "../api/types";

export const me = signal<Me | null>(null);
export const language = signal<Language>({ statements: [], keywords: [], functions: [] });

export async function openSession() {
  const [tenant, words] = await Promise.all([api.me(), api.language()]);
  language.value = words;
  me.value = tenant;
  return tenant;
}

/** If this fails the old figures stay, which is no reason to interrupt anyone. */
export async function refreshUsage() {
  me.value = await api.me().catch(() => me.value);
}

export const isReadOnly = (path: string) =>
  me.value?.mounts.some((mount) => mount.read_only && mount.name === path.split("/")[0]);
