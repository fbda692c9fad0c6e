// Putting another script in the editor, and keeping this one as a file.

import { api } from "../api";
import type { Params } from "../api/types";
import { upload } from "../data/uploads";
import { attempt, run } from "../jobs/run";
import { preview, type Source } from "../ql/starters";
import { view } from "../results/view";
import { isDrawerOpen } from "../ui/drawer";
import { ask } from "../ui/Question";
import { reportAs, toast } from "../ui/Toasts";
import { script, scriptPath, typed } from "./draft";
import { replaceScript } from "./view";

let lastOpened = "";

/** Offers the old script back, unless it can be found again elsewhere. */
export function openScript(text: string, params?: Params) {
  const old = script.value;
  const isKept = ["", text, lastOpened, attempt.value?.job?.script].includes(old);
  if (!isKept)
    toast({ text: "Your script was replaced.", action: { label: "Bring it back", run: () => replaceScript(old) } });
  replaceScript(text);
  lastOpened = script.value;
  scriptPath.value = null;
  if (params) typed.value = new Map(Object.entries(params).map(([name, value]) => [name.toLowerCase(), value]));
  isDrawerOpen.value = false;
}

export function openAndRun(text: string) {
  openScript(text);
  run();
}

export function openPreview(source: Source) {
  view.value = "table";
  openAndRun(preview(source));
}

export async function openScriptFile(path: string) {
  try {
    openScript(await (await api.read(path)).text());
    scriptPath.value = path;
  } catch (error) {
    reportAs(`Could not open ${path}`)(error);
  }
}

export async function saveScript() {
  const field = { label: "Name", value: scriptPath.value ?? "report.ql" };
  const name = await ask({
    title: "Save this script",
    text: "It goes among your files, where a click opens it.",
    verb: "Save",
    field,
  });
  if (!name) return;
  scriptPath.value = name.endsWith(".ql") ? name : `${name}.ql`;
  await upload([{ path: scriptPath.value, content: new Blob([script.value]) }]);
}
