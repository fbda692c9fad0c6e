import type { Me } from "../api/types";
import { count, duration, size } from "../ui/format";

export function DiskMeter({ me: { usage, quotas } }: { me: Me }) {
  return (
    <label class={usage.disk > 0.9 * quotas.disk ? "disk nearly-full" : "disk"}>
      {size(usage.disk)} of {size(quotas.disk)} used
      <progress value={usage.disk} max={quotas.disk} />
    </label>
  );
}

function Figures({ title, figures }: { title: string; figures: Record<string, string> }) {
  return (
    <>
      <h2 class="caption">{title}</h2>
      <dl>
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

export function Usage({ me: { usage, quotas } }: { me: Me }) {
  return (
    <>
      <Figures
        title="Usage"
        figures={{
          Storage: `${size(usage.disk)} of ${size(quotas.disk)}`,
          "Running or waiting": `${count(usage.running + usage.queued)} of ${count(quotas.jobs)}`,
          "Runs so far": count(usage.jobs),
          "Processor time": duration(usage.cpu_seconds),
          "Data read": size(usage.bytes_read),
        }}
      />
      <Figures
        title="Quotas"
        figures={{
          Memory: size(quotas.memory),
          Threads: count(quotas.threads),
          "Largest upload": size(quotas.upload),
          "Longest run": duration(quotas.timeout_seconds),
          "Results are kept for": duration(quotas.keep_seconds),
        }}
      />
    </>
  );
}
