import { useSignal } from "@preact/signals";
import { ChartColumn, Download, Info, LoaderCircle, Table2 } from "lucide-preact";
import { api } from "../api";
import type { Job, Result } from "../api/types";
import { ChartView } from "../chart/ChartView";
import { Pending } from "../data/Pending";
import { Choice } from "../ui/Choice";
import { counted } from "../ui/format";
import { Message } from "../ui/Message";
import { saveAs } from "../ui/saveAs";
import { reportAs } from "../ui/Toasts";
import { useLoaded } from "../ui/useLoaded";
import { Grid } from "./Grid";
import { view } from "./view";

const VIEWS = [
  { key: "table", title: "Table", icon: Table2 },
  { key: "chart", title: "Chart", icon: ChartColumn },
] as const;

interface Props {
  job: Job;
  result: Result;
}

function DownloadButton({ job, result, format, title }: Props & { format: string; title: string }) {
  const isBusy = useSignal(false);
  async function download() {
    if (isBusy.value) return;
    isBusy.value = true;
    await api
      .download(job.id, result.number, format)
      .then((content) => saveAs(`result-${result.number}.${format}`, content), reportAs("Could not download"));
    isBusy.value = false;
  }
  return (
    <button type="button" aria-label={`Download as ${title}`} aria-disabled={isBusy.value} onClick={download}>
      {isBusy.value ? <LoaderCircle class="running" /> : <Download />} {title}
    </button>
  );
}

/** What a bare expression gave. */
function Value({ job, result }: Props) {
  const { value, problem } = useLoaded(async () => (await api.download(job.id, result.number, "json")).text(), []);
  return value === undefined ? <Pending problem={problem} /> : <pre class="value">{value}</pre>;
}

/** Notes tell of rows that were passed over, so they are shown beside the figures that they bear on. */
function MainNote({ job, onShowLog }: { job: Job; onShowLog: () => void }) {
  const note = job.log.find(({ kind }) => kind === "warning") ?? job.log.find(({ kind }) => kind === "note");
  if (!note) return null;
  return (
    <button type="button" class="quiet note" onClick={onShowLog}>
      <Info />
      <span class="clipped">
        <Message text={note.text} />
      </span>
    </button>
  );
}

export function ResultView({ job, result, onShowLog }: Props & { onShowLog: () => void }) {
  if (result.kind === "value") return <Value job={job} result={result} />;
  return (
    <>
      <div class="bar">
        <Choice
          label="View"
          options={VIEWS}
          chosen={view.value}
          onChoose={(key) => {
            view.value = key;
          }}
        />
        <span class="muted count">{counted(result.rows, "row")}</span>
        <MainNote job={job} onShowLog={onShowLog} />
        <span class="spacer" />
        <DownloadButton job={job} result={result} format="csv" title="CSV" />
        <DownloadButton job={job} result={result} format="xlsx" title="Excel" />
      </div>
      {view.value === "chart" ? <ChartView job={job.id} result={result} /> : <Grid job={job.id} result={result} />}
    </>
  );
}
