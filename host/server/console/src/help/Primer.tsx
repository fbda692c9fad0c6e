import { Forms } from "./Forms";

/** Stands where the results will be, before the first run. */
export function Primer() {
  return (
    <div class="primer">
      <strong>Click a file to see its rows, then a column to sum it up.</strong>
      <p class="muted">Each click writes a short script that you can change. These are the usual lines:</p>
      <Forms />
    </div>
  );
}
