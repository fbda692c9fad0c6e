import { useSignal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { refreshUsage } from "../account/session";
import { api } from "../api";
import type { Job } from "../api/types";
import { Pending } from "../data/Pending";
import { openScript } from "../editor/open";
import { fileSourcesOf } from "../ql/sources";
import { tokensOf, withoutComments } from "../ql/tokens";
import { Empty } from "../ui/Empty";
import { moment } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { confirmLoss } from "../ui/Question";
import { reportAs } from "../ui/Toasts";
import { useLoaded } from "../ui/useLoaded";
import { attempt, follow, isActive } from "./run";
import { STATES, StateIcon, timeTaken } from "./State";

const REFRESH_MS = 2000;

async function latest(pages: number) {
  let list = await api.jobs();
  for (let page = 1; page < pages && list.more; page++) {
    const next = await api.jobs(list.jobs.at(-1)?.id);
    list = { jobs: [...list.jobs, ...next.jobs], more: next.more };
  }
  return list;
}

/** The list has only the start of each script, and no results. */
async function open(id: string) {
  const job = await api.job(id);
  openScript(job.script, job.params);
  follow(job);
}

async function remove({ id }: Job) {
  const text = "Its script and results will be gone for good. Files and tables that it wrote will stay.";
  if (!(await confirmLoss({ title: "Delete this run?", text, verb: "Delete" }))) return;
  await api.purge(id);
  if (attempt.value?.job?.id === id) attempt.value = null;
  refreshUsage();
}

/** The files that it reads, and the parameters that it was given. */
function subject({ script, params }: Job) {
  const paths = fileSourcesOf(withoutComments(tokensOf(script))).map(({ path }) => path);
  return [...new Set(paths), ...Object.entries(params).map((pair) => pair.join(" = "))].join(", ");
}

/** Its queries, which tell scripts apart better than their declarations do. */
function gist({ script }: Job) {
  const queries = script.replace(/^\s*(#|--|(Input|ResetColumn|Param|Set|AddPath|LoadUdf)\b).*/gim, "");
  return queries.trim() || script;
}

export function History() {
  const pages = useSignal(1);
  const tick = useSignal(0);
  const shown = attempt.value?.job;
  const { value, problem } = useLoaded(() => latest(pages.value), [pages.value, tick.value, shown?.id, shown?.state]);
  useEffect(() => {
    if (!problem && !value?.jobs.some(isActive)) return;
    const timer = setTimeout(() => tick.value++, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [value, problem]);

  if (!value) return <Pending problem={problem} />;
  if (!value.jobs.length) {
    return (
      <Empty title="Nothing has run yet">
        <p>Each script that you run is kept here, with its results.</p>
      </Empty>
    );
  }
  return (
    <ul class="history">
      {value.jobs.map((job) => (
        <li key={job.id}>
          <button
            type="button"
            class="entry"
            aria-current={job.id === shown?.id}
            onClick={() => open(job.id).catch(reportAs("Could not open that run"))}
          >
            <span class="clipped">{subject(job)}</span>
            <code>{gist(job)}</code>
            <span class="muted">
              <StateIcon state={job.state} />
              {[STATES[job.state].word, moment(job.submitted), timeTaken(job)].filter(Boolean).join(" · ")}
            </span>
          </button>
          {!isActive(job) && (
            <IconButton
              icon={Trash2}
              label="Delete this run"
              onClick={() => remove(job).then(() => tick.value++, reportAs("Could not delete that run"))}
            />
          )}
        </li>
      ))}
      {value.more && (
        <li>
          <button type="button" class="quiet more" onClick={() => pages.value++}>
            Show older
          </button>
        </li>
      )}
    </ul>
  );
}
