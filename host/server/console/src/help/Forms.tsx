import { coloured } from "../editor/highlight";

const FORMS = {
  "Say what to read": 'Input "flows.csv"',
  "Look at rows": "Select time, client where port = 22 limit 100",
  "Count them": "Count * as flows group by app order by flows desc",
  "Count different values": "CountD client as clients group by site",
  "Add up by the hour": "Process sum(bytes) as total group by date_trunc('hour', time)",
  "Ask for a value": "Count * where to_date(time) = $day",
};

function Code({ script }: { script: string }) {
  const tokens = coloured(script);
  return (
    <code>
      {tokens.map((token, at) => [
        script.slice(tokens[at - 1]?.to ?? 0, token.from),
        <span key={token.from} class={token.class}>
          {script.slice(token.from, token.to)}
        </span>,
      ])}
      {script.slice(tokens.at(-1)?.to)}
    </code>
  );
}

/** The lines that most scripts are made of. */
export function Forms() {
  return (
    <dl class="forms">
      {Object.entries(FORMS).map(([purpose, script]) => (
        <div key={purpose}>
          <dt class="muted">{purpose}</dt>
          <dd>
            <Code script={script} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
