import { Ban, CircleAlert, CircleCheck, Clock, LoaderCircle } from "lucide-preact";
import type { Job } from "../api/types";
import { duration } from "../ui/format";

export const STATES = {
  queued: { icon: Clock, word: "Waiting its turn" },
  running: { icon: LoaderCircle, word: "Running" },
  succeeded: { icon: CircleCheck, word: "Done" },
  failed: { icon: CircleAlert, word: "Failed" },
  cancelled: { icon: Ban, word: "Cancelled" },
};

export function StateIcon({ state }: { state: Job["state"] }) {
  const Icon = STATES[state].icon;
  return <Icon class={`state ${state}`} />;
}

export const timeTaken = ({ started, ended }: Job) =>
  started && ended && duration((Date.parse(ended) - Date.parse(started)) / 1000);
