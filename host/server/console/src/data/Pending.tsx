import type { Problem } from "../api/types";
import { Message } from "../ui/Message";

/** Stands for a list that has not come, or could not. */
export function Pending({ problem }: { problem?: Problem }) {
  return <p class={problem ? "aside error" : "aside"}>{problem ? <Message text={problem.message} /> : "Loading…"}</p>;
}
