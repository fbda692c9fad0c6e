import type { Problem } from "../api/types";
import { script as draft } from "../editor/draft";
import { select } from "../editor/view";
import { hintOf, placeOf } from "../ql/problems";
import { Message } from "../ui/Message";

/** The line on which the problem begins, with the problem marked. */
function Excerpt({ script, from, to }: { script: string; from: number; to: number }) {
  const before = script.slice(0, from).split("\n");
  const [line = ""] = script.slice(from).split("\n", 1);
  return (
    <button
      type="button"
      class="excerpt"
      title="Show in the script"
      disabled={script !== draft.value}
      onClick={() => select({ from, to })}
    >
      <span class="muted">Line {before.length}</span>
      <code>
        {before.at(-1)}
        <mark>{line.slice(0, to - from) || " "}</mark>
        {line.slice(to - from)}
      </code>
    </button>
  );
}

export function Failure({ script, problem }: { script: string; problem: Problem }) {
  const place = placeOf(problem, script);
  const hint = hintOf(problem);
  return (
    <div class="failure" role="alert">
      <p class="error">
        <Message text={problem.message} />
      </p>
      {place && <Excerpt script={script} {...place} />}
      {[...(hint ? [hint] : []), ...problem.notes].map((text) => (
        <p key={text}>
          <Message text={text} />
        </p>
      ))}
    </div>
  );
}
