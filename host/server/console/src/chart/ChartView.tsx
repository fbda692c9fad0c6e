import { ImageDown } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { api } from "../api";
import type { Result, Row } from "../api/types";
import { Pending } from "../data/Pending";
import { Empty } from "../ui/Empty";
import { count } from "../ui/format";
import { saveAs } from "../ui/saveAs";
import { isDark } from "../ui/theme";
import { useLoaded } from "../ui/useLoaded";
import { Controls } from "./Controls";
import { draw } from "./draw";
import { type Plan, planFor } from "./plan";
import { drawingOf } from "./series";

const MOST_ROWS = 10_000;

function Figure({ result, rows, suggested }: { result: Result; rows: Row[]; suggested: Plan }) {
  const { columns } = result;
  const [plan, setPlan] = useState(suggested);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawing = useMemo(() => drawingOf(plan, columns, rows), [plan, columns, rows]);
  const names = (...places: (number | null)[]) => places.map((at) => (at === null ? "" : columns[at]?.name)).join(", ");

  useEffect(() => {
    if (!canvas.current) return;
    const chart = draw(canvas.current, plan.kind, drawing, {
      x: names(plan.x),
      y: plan.y.length === 1 ? names(...plan.y) : "",
    });
    return () => chart.destroy();
  }, [drawing, isDark.value]);

  const description = [
    `${plan.kind === "bar" ? "Bar" : "Line"} chart of ${names(...plan.y)}`,
    plan.x !== null && `by ${names(plan.x)}`,
    plan.split !== null && `for each ${names(plan.split)}`,
  ];
  const omissions = [
    ...(rows.length < result.rows ? [`all rows after the first ${count(rows.length)}`] : []),
    ...drawing.omissions,
  ];
  const savePicture = () =>
    canvas.current?.toBlob((picture) => picture && saveAs(`result-${result.number}.png`, picture));
  return (
    <div class="chart">
      <figure>
        <div class="canvas">
          <canvas ref={canvas} role="img" aria-label={description.filter(Boolean).join(" ")} />
        </div>
        {omissions.length > 0 && <figcaption>This chart leaves out {omissions.join(", and ")}.</figcaption>}
      </figure>
      <div class="controls">
        <Controls columns={columns} plan={plan} onChange={setPlan} />
        <button type="button" class="quiet" onClick={savePicture}>
          <ImageDown /> Save picture
        </button>
      </div>
    </div>
  );
}

export function ChartView({ job, result }: { job: string; result: Result }) {
  const { value: rows, problem } = useLoaded(() => api.rows(job, result.number, 0, MOST_ROWS), [job, result.number]);
  const suggested = useMemo(() => rows && planFor(result.columns, rows), [result, rows]);
  if (!rows) return <Pending problem={problem} />;
  if (!rows.length) return <Empty title="No rows to chart" />;
  if (suggested) return <Figure result={result} rows={rows} suggested={suggested} />;
  return (
    <Empty title="A chart needs a column of numbers">
      <p>
        Count the rows, as in <code>Count * group by app</code>, or click a column under Data.
      </p>
    </Empty>
  );
}
