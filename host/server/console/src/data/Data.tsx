import { RefreshCw, Table2, Upload } from "lucide-preact";
import { openPreview } from "../editor/open";
import { IconButton } from "../ui/IconButton";
import { useLoaded } from "../ui/useLoaded";
import { Columns } from "./Columns";
import { edition, refreshCatalog, tables } from "./catalog";
import { Files } from "./Files";
import { Item } from "./Item";
import { Pending } from "./Pending";
import { chooseUploads } from "./uploads";

function Tables() {
  const { value, problem } = useLoaded(tables, [edition.value]);
  if (!problem && !value?.length) return null;
  return (
    <section aria-label="Tables">
      <header>
        <h2 class="caption">Tables</h2>
      </header>
      {problem && <Pending problem={problem} />}
      <ul>
        {value?.map(({ name, columns }) => (
          <Item
            key={name}
            icon={Table2}
            name={name}
            title="Click to see its first rows"
            onOpen={() => openPreview({ table: name })}
          >
            <Columns source={{ table: name }} columns={columns} />
          </Item>
        ))}
      </ul>
    </section>
  );
}

export function Data() {
  return (
    <>
      <section aria-label="Files">
        <header>
          <h2 class="caption">Files</h2>
          <IconButton icon={RefreshCw} label="Refresh" onClick={refreshCatalog} />
          <button type="button" onClick={() => chooseUploads()}>
            <Upload /> Upload
          </button>
        </header>
        <Files folder="" />
      </section>
      <Tables />
    </>
  );
}
