import { signal } from "@preact/signals";

/** In a narrow window, whether the sidebar stands in place of the script. */
export const isDrawerOpen = signal(false);
