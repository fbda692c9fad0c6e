// Light or dark: as the system says, until the user chooses.

import { computed, effect, signal } from "@preact/signals";

const KEY = "weir.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
const chosen = signal(localStorage.getItem(KEY));

system.addEventListener("change", () => {
  systemIsDark.value = system.matches;
});

export const isDark = computed(() => (chosen.value ? chosen.value === "dark" : systemIsDark.value));

effect(() => {
  document.documentElement.style.colorScheme = isDark.value ? "dark" : "light";
});

export function toggleTheme() {
  chosen.value = isDark.value ? "light" : "dark";
  localStorage.setItem(KEY, chosen.value);
}
