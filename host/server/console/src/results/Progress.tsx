import type { Attempt } from "../jobs/run";
import { Empty } from "../ui/Empty";
import { size } from "../ui/format";

function titleOf({ job, isOutOfTouch }: Attempt) {
  if (isOutOfTouch) return "The server cannot be reached. Trying again…";
  if (!job) return "Checking the script…";
  if (job.progress?.compiling) return `Compiling ${job.progress.compiling} for its first use…`;
  return job.state === "queued" ? "Waiting for earlier runs to end…" : "Running…";
}

export function Progress({ shown }: { shown: Attempt }) {
  const { done, total } = shown.job?.progress ?? {};
  return (
    <div class="progress">
      <Empty title={titleOf(shown)}>
        {done && total && done < total ? (
          <progress key="known" aria-label="Progress" value={done} max={total} />
        ) : (
          <progress aria-label="Progress" />
        )}
        <p>{done ? `${size(done)}${total ? ` of ${size(total)}` : ""} read` : "\u00a0"}</p>
      </Empty>
    </div>
  );
}
