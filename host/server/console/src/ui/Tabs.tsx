import type { ComponentChildren } from "preact";

interface Props<Key> {
  label: string;
  /** The id of the element that shows the chosen tab. */
  panel: string;
  tabs: { key: Key; title: ComponentChildren }[];
  chosen: Key;
  onChoose: (key: Key) => void;
}

export function Tabs<Key extends string | number>({ label, panel, tabs, chosen, onChoose }: Props<Key>) {
  function step(event: KeyboardEvent, from: number) {
    const to = { ArrowLeft: from - 1, ArrowRight: (from + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const button = [...((event.currentTarget as Element).parentElement?.querySelectorAll("button") ?? [])].at(to);
    button?.focus();
    button?.click();
  }

  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {tabs.map(({ key, title }, at) => (
        <button
          key={key}
          type="button"
          role="tab"
          aria-selected={key === chosen}
          aria-controls={panel}
          tabIndex={key === chosen ? 0 : -1}
          onClick={() => onChoose(key)}
          onKeyDown={(event) => step(event, at)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
