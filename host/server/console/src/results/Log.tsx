import type { Job } from "../api/types";
import { Message } from "../ui/Message";

/** weir's notes and warnings, and what the user's own functions printed. */
export function Log({ log }: { log: Job["log"] }) {
  return (
    <ul class="log">
      {log.map(({ kind, text }, at) => (
        <li key={at}>
          {kind === "warning" && <strong>Warning: </strong>}
          {kind === "udf" ? <samp>{text}</samp> : <Message text={text} />}
        </li>
      ))}
    </ul>
  );
}
