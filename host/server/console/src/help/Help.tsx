import { useSignal } from "@preact/signals";
import { language } from "../account/session";
import { Message } from "../ui/Message";
import { Forms } from "./Forms";

export function Help() {
  const wanted = useSignal("");
  const words = wanted.value.toLowerCase().split(/\s+/);
  const functions = language.value.functions.filter(({ signature, about }) =>
    words.every((word) => `${signature} ${about}`.toLowerCase().includes(word)),
  );
  return (
    <div class="help">
      <input
        type="search"
        aria-label="Find a function"
        placeholder="Find a function"
        onInput={(event) => {
          wanted.value = event.currentTarget.value;
        }}
      />
      {!wanted.value && (
        <>
          <h2 class="caption">The usual lines</h2>
          <Forms />
        </>
      )}
      <h2 class="caption">{functions.length ? "Functions" : "No function matches"}</h2>
      <dl>
        {functions.map(({ signature, about }) => (
          <div key={signature}>
            <dt>
              <code class="ql-function">{signature}</code>
            </dt>
            <dd class="muted">
              <Message text={about} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
