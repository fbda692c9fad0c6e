import { parameters, typed } from "./draft";

/** A field for each parameter that the script mentions. */
export function Parameters() {
  if (!parameters.value.length) return null;
  return (
    <fieldset class="parameters" aria-label="Parameters">
      {parameters.value.map(({ name, fallback }) => (
        <label key={name}>
          <span class="ql-param">{name}</span>
          <input
            value={typed.value.get(name) ?? ""}
            placeholder={fallback ?? "needs a value"}
            required={fallback === undefined}
            spellcheck={false}
            onInput={(event) => {
              typed.value = new Map(typed.value).set(name, event.currentTarget.value);
            }}
          />
        </label>
      ))}
    </fieldset>
  );
}
