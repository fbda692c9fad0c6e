import type { LucideIcon } from "lucide-preact";

interface Props<Key> {
  label: string;
  options: readonly { key: Key; title: string; icon: LucideIcon }[];
  chosen: Key;
  onChoose: (key: Key) => void;
}

/** A row of buttons, of which one is down. */
export function Choice<Key extends string>({ label, options, chosen, onChoose }: Props<Key>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(({ key, title, icon: Icon }) => (
        <button key={key} type="button" aria-pressed={key === chosen} onClick={() => onChoose(key)}>
          <Icon /> {title}
        </button>
      ))}
    </fieldset>
  );
}
