import { useSignal } from "@preact/signals";
import type { Job } from "../api/types";
import { Primer } from "../help/Primer";
import { type Attempt, attempt, failure, isBusy } from "../jobs/run";
import { STATES, StateIcon, timeTaken } from "../jobs/State";
import { Empty } from "../ui/Empty";
import { counted, size } from "../ui/format";
import { Tabs } from "../ui/Tabs";
import { Failure } from "./Failure";
import { Log } from "./Log";
import { Progress } from "./Progress";
import { ResultView } from "./ResultView";

const PANEL = "outcome-panel";

function Status({ shown }: { shown: Attempt | null }) {
  const job = shown?.job;
  const state = shown?.problem ? "failed" : job?.state;
  const figures =
    job && state === "succeeded" ? [timeTaken(job), job.bytes_read > 0 && `${size(job.bytes_read)} read`] : [];
  return (
    <p class="status" role="status">
      {state && <StateIcon state={state} />}
      {state && [STATES[state].word, ...figures].filter(Boolean).join(" · ")}
    </p>
  );
}

/** What there is to say of a run, apart from its results. */
function Summary({ shown }: { shown: Attempt | null }) {
  if (!shown) return <Primer />;
  if (failure.value) return <Failure {...failure.value} />;
  if (isBusy.value) return <Progress shown={shown} />;
  if (shown.job?.state === "cancelled") return <Empty title="This run was cancelled" />;
  return (
    <Empty title="The script ran, and printed no result">
      <p>Files and tables that it wrote are under Data.</p>
    </Empty>
  );
}

type Tab = "summary" | "log" | number;

function tabsOf(job: Job | undefined) {
  const results = job?.results ?? [];
  const tabs = results.map(({ number }) => ({
    key: number as Tab,
    title: results.length > 1 ? `Result ${number}` : "Result",
  }));
  if (!results.length || job?.state !== "succeeded")
    tabs.unshift({ key: "summary", title: failure.value ? "Error" : results.length ? "Run" : "Result" });
  if (job?.log.length) tabs.push({ key: "log", title: counted(job.log.length, "note") });
  return tabs;
}

export function Outcome() {
  const shown = attempt.value;
  const job = shown?.job;
  const choice = useSignal<{ job?: string; tab?: Tab }>({});
  const tabs = tabsOf(job);
  const tab =
    (tabs.find(({ key }) => choice.value.job === job?.id && key === choice.value.tab) ?? tabs[0])?.key ?? "summary";
  const result = job?.results.find(({ number }) => number === tab);
  const choose = (tab: Tab) => {
    choice.value = { job: job?.id, tab };
  };
  return (
    <section class="outcome" aria-label="Results">
      <header>
        <Tabs label="Results" panel={PANEL} tabs={tabs} chosen={tab} onChoose={choose} />
        <Status shown={shown} />
      </header>
      <div id={PANEL} class="panel" role="tabpanel" aria-label={tabs.find(({ key }) => key === tab)?.title}>
        {tab === "summary" && <Summary shown={shown} />}
        {job && tab === "log" && <Log log={job.log} />}
        {job && result && (
          <ResultView key={`${job.id}/${result.number}`} job={job} result={result} onShowLog={() => choose("log")} />
        )}
      </div>
    </section>
  );
}
