import type { Signal } from "@preact/signals";

const [LEAST, MOST, STEP] = [15, 85, 5];

/** A handle that divides its parent's height. `percent` is the share above it. */
export function Splitter({ label, percent }: { label: string; percent: Signal<number> }) {
  function moveTo(share: number) {
    percent.value = Math.round(Math.min(Math.max(share, LEAST), MOST) * 10) / 10;
  }

  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label={label}
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      aria-valuenow={percent.value}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        const whole = currentTarget.parentElement?.getBoundingClientRect();
        if (whole && currentTarget.hasPointerCapture(pointerId)) moveTo((100 * (clientY - whole.top)) / whole.height);
      }}
      onKeyDown={({ key }) => moveTo(percent.value + ({ ArrowUp: -STEP, ArrowDown: STEP }[key] ?? 0))}
    />
  );
}
