import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { problemOf } from "../api/http";
import { IconButton } from "./IconButton";
import { Message } from "./Message";

interface Toast {
  text: string;
  isError?: boolean;
  action?: { label: string; run: () => void };
}

const toasts = signal<Toast[]>([]);

function dismiss(toast: Toast) {
  toasts.value = toasts.value.filter((other) => other !== toast);
}

/** An error stays until it is dismissed. */
export function toast(toast: Toast) {
  toasts.value = [...toasts.value.filter((other) => other.text !== toast.text).slice(-3), toast];
  if (!toast.isError) setTimeout(() => dismiss(toast), toast.action ? 12_000 : 4000);
}

/** A handler for a rejected promise, which tells the user what failed and why. */
export const reportAs = (what: string) => (error: unknown) =>
  toast({ text: `${what}: ${problemOf(error).message}`, isError: true });

export function Toasts() {
  return (
    <div class="toasts" aria-live="polite">
      {toasts.value.map((toast) => (
        <div key={toast.text} class={toast.isError ? "toast error" : "toast"}>
          <Message text={toast.text} />
          {toast.action && (
            <button
              type="button"
              onClick={() => {
                toast.action?.run();
                dismiss(toast);
              }}
            >
              {toast.action.label}
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
