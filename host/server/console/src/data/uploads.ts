// Uploads, which go one at a time.

import { type Signal, signal } from "@preact/signals";
import { me } from "../account/session";
import { api } from "../api";
import { counted, size } from "../ui/format";
import { confirmLoss } from "../ui/Question";
import { reportAs, toast } from "../ui/Toasts";
import { existing, refreshCatalog } from "./catalog";

export interface NewFile {
  path: string;
  content: Blob;
}

export interface Upload extends NewFile {
  sent: Signal<number>;
  stop: AbortController;
}

export const uploads = signal<Upload[]>([]);

let queue: Promise<unknown> = Promise.resolve();

addEventListener("beforeunload", (event) => uploads.value.length && event.preventDefault());

/** Gives whether the file arrived. */
async function send(upload: Upload) {
  const { path, content, sent, stop } = upload;
  const limit = me.value?.quotas.upload ?? Infinity;
  try {
    // The server would refuse too, but a browser that is still sending may not hear why.
    if (content.size > limit) throw new Error(`it has ${size(content.size)}, and an upload may have ${size(limit)}`);
    const onProgress = (bytes: number) => {
      sent.value = bytes;
    };
    await api.write(path, content, onProgress, stop.signal);
    return true;
  } catch (error) {
    if (!stop.signal.aborted) reportAs(`Could not upload ${path}`)(error);
    return false;
  } finally {
    uploads.value = uploads.value.filter((other) => other !== upload);
  }
}

const named = (paths: string[]) => (paths.length === 1 ? paths.join() : counted(paths.length, "file"));

async function mayReplace(files: NewFile[]) {
  const taken = await existing(files.map((file) => file.path));
  const text =
    taken.length === 1
      ? "A file of this name exists. What it holds now will be lost."
      : `These exist, and what they hold now will be lost: ${taken.slice(0, 5).join(", ")}${taken.length > 5 ? ", …" : ""}`;
  return !taken.length || confirmLoss({ title: `Replace ${named(taken)}?`, text, verb: "Replace" });
}

export async function upload(files: NewFile[]) {
  if (!(await mayReplace(files).catch(reportAs("Could not upload")))) return;
  const batch = files.map((file) => ({ ...file, sent: signal(0), stop: new AbortController() }));
  uploads.value = [...uploads.value, ...batch];
  queue = queue.then(async () => {
    const arrived: string[] = [];
    for (const upload of batch) if (await send(upload)) arrived.push(upload.path);
    refreshCatalog();
    if (arrived.length) toast({ text: `Saved ${named(arrived)}.` });
  });
}

/** Opens the browser's file chooser. */
export function chooseUploads(folder = "") {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () =>
    upload(
      [...(input.files ?? [])].map((content) => ({
        path: folder ? `${folder}/${content.name}` : content.name,
        content,
      })),
    );
  input.click();
}
