import { useSignal } from "@preact/signals";
import { Download, File, FileCode, FileText, Folder, HardDrive, Play, Trash2, Upload } from "lucide-preact";
import { isReadOnly } from "../account/session";
import { api } from "../api";
import type { Entry } from "../api/types";
import { openPreview, openScriptFile } from "../editor/open";
import { insertAtCursor } from "../editor/view";
import { quotePath } from "../ql/quote";
import { sourceFor } from "../ql/starters";
import { Empty } from "../ui/Empty";
import { size } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { confirmLoss } from "../ui/Question";
import { saveAs } from "../ui/saveAs";
import { reportAs } from "../ui/Toasts";
import { useLoaded } from "../ui/useLoaded";
import { FileColumns } from "./Columns";
import { edition, listingOf, refreshCatalog } from "./catalog";
import { Item } from "./Item";
import { Pending } from "./Pending";
import { chooseUploads } from "./uploads";

/** It holds the tables, which have a list of their own. */
const WAREHOUSE = "weir-warehouse";

const download = ({ name, path }: Entry) =>
  api.read(path).then((content) => saveAs(name, content), reportAs(`Could not download ${path}`));

async function remove({ path, kind }: Entry) {
  const text = `${kind === "file" ? "This file" : "This folder and all that is in it"} will be gone for good.`;
  if (await confirmLoss({ title: `Delete ${path}?`, text, verb: "Delete" })) {
    await api.delete(path, kind !== "file").then(refreshCatalog, reportAs(`Could not delete ${path}`));
  }
}

function Delete({ entry }: { entry: Entry }) {
  if (entry.kind === "mount" || isReadOnly(entry.path)) return null;
  return <IconButton icon={Trash2} label={`Delete ${entry.name}`} onClick={() => remove(entry)} />;
}

/** What a click does to a file that is not data. */
function roleOf(entry: Entry) {
  const { name, path } = entry;
  const insert = (text: string) => ({
    icon: FileCode,
    title: "Click to use it in the script",
    onOpen: () => insertAtCursor(text),
  });
  if (name.endsWith(".ql"))
    return { icon: FileCode, title: "Click to open this script", onOpen: () => openScriptFile(path) };
  if (name.endsWith(".cols")) return insert(`ResetColumn ${quotePath(path)}\n`);
  if (name.endsWith(".wasm")) return insert(`LoadUdf ${quotePath(path)}\n`);
  if (name.endsWith(".proto")) return insert(`with (proto = ${quotePath(path)})`);
  if (/\.(xlsx|parquet)$/i.test(name)) return { icon: File, title: "Click to download", onOpen: () => download(entry) };
  return null;
}

interface Props {
  entry: Entry;
  siblings: Entry[];
}

function FileItem({ entry, siblings }: Props) {
  const common = {
    name: entry.name,
    detail: entry.size === null ? "" : size(entry.size),
    actions: (
      <>
        <IconButton icon={Download} label={`Download ${entry.name}`} onClick={() => download(entry)} />
        <Delete entry={entry} />
      </>
    ),
  };
  const role = roleOf(entry);
  if (role) return <Item {...common} {...role} />;
  const source = sourceFor(entry, siblings);
  return (
    <Item {...common} icon={FileText} title="Click to see its first rows" onOpen={() => openPreview(source)}>
      <FileColumns source={source} />
    </Item>
  );
}

function FolderItem({ entry, siblings }: Props) {
  const { name, path, kind } = entry;
  const actions = (
    <>
      <IconButton
        icon={Play}
        label={`Read all files in ${name}`}
        onClick={() => openPreview(sourceFor(entry, siblings))}
      />
      {!isReadOnly(path) && (
        <IconButton icon={Upload} label={`Upload to ${name}`} onClick={() => chooseUploads(path)} />
      )}
      <Delete entry={entry} />
    </>
  );
  return (
    <Item
      icon={kind === "mount" ? HardDrive : Folder}
      name={name}
      detail={kind === "mount" && isReadOnly(path) ? "read-only" : ""}
      actions={actions}
    >
      <Files folder={path} />
    </Item>
  );
}

export function Files({ folder }: { folder: string }) {
  const pages = useSignal(1);
  const { value, problem } = useLoaded(() => listingOf(folder, pages.value), [folder, pages.value, edition.value]);
  if (!value) return <Pending problem={problem} />;
  const files = value.files.filter(({ path }) => path !== WAREHOUSE);
  if (!files.length) {
    if (folder) return <p class="aside">This folder is empty.</p>;
    return (
      <Empty title="No files yet">
        <p>Upload CSV, JSON or log files, or drop them anywhere on this page.</p>
      </Empty>
    );
  }
  return (
    <ul>
      {files.map((entry) => entry.kind !== "file" && <FolderItem key={entry.path} entry={entry} siblings={files} />)}
      {files.map((entry) => entry.kind === "file" && <FileItem key={entry.path} entry={entry} siblings={files} />)}
      {value.more && (
        <li>
          <button type="button" class="quiet more" onClick={() => pages.value++}>
            Show more
          </button>
        </li>
      )}
    </ul>
  );
}
