import { useSignal } from "@preact/signals";
import { Upload } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { reportAs } from "../ui/Toasts";
import { type NewFile, upload } from "./uploads";

/** The files in a dropped folder, but for hidden ones. */
async function filesIn(folder: FileSystemDirectoryEntry): Promise<NewFile[]> {
  const reader = folder.createReader();
  const next = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  const files: NewFile[] = [];
  for (let entries = await next(); entries.length; entries = await next()) {
    for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
      if (entry.isDirectory) {
        files.push(...(await filesIn(entry as FileSystemDirectoryEntry)));
      } else {
        const content = await new Promise<File>((resolve, reject) =>
          (entry as FileSystemFileEntry).file(resolve, reject),
        );
        files.push({ path: entry.fullPath.slice(1), content });
      }
    }
  }
  return files;
}

async function dropped(item: DataTransferItem): Promise<NewFile[]> {
  const [entry, content] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return filesIn(entry as FileSystemDirectoryEntry);
  return content ? [{ path: content.name, content }] : [];
}

/** Takes files and folders that are dropped anywhere on the page. */
export function DropZone() {
  // Entering a child comes before leaving its parent, so they are counted.
  const depth = useSignal(0);
  useEffect(() => {
    const stop = new AbortController();
    const on = (type: "dragenter" | "dragleave" | "dragover" | "drop", handle?: (transfer: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle?.(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: stop.signal });
    };
    on("dragenter", () => depth.value++);
    on("dragleave", () => depth.value--);
    on("dragover");
    on("drop", ({ items }) => {
      depth.value = 0;
      Promise.all([...items].map(dropped)).then(
        (files) => upload(files.flat()),
        reportAs("Could not read what was dropped"),
      );
    });
    return () => stop.abort();
  }, []);
  return depth.value > 0 ? (
    <div class="drop-zone">
      <Upload /> Drop to upload
    </div>
  ) : null;
}
