import { useEffect, useState } from "preact/hooks";
import { problemOf } from "../api/http";
import type { Problem } from "../api/types";

/** What `load` gives, or why it failed. It loads again when one of `inputs` changes, and keeps the old value meanwhile. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]) {
  const [state, setState] = useState<{ value?: T; problem?: Problem }>({});
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setState({ value }),
      (error) => isWanted && setState({ problem: problemOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, inputs);
  return state;
}
