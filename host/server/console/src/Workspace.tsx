import { useSignal } from "@preact/signals";
import { Header } from "./account/Header";
import { DiskMeter } from "./account/Usage";
import type { Me } from "./api/types";
import { Data } from "./data/Data";
import { DropZone } from "./data/DropZone";
import { UploadList } from "./data/UploadList";
import { Editor } from "./editor/Editor";
import { Help } from "./help/Help";
import { History } from "./jobs/History";
import { Outcome } from "./results/Outcome";
import { isDrawerOpen } from "./ui/drawer";
import { QuestionDialog } from "./ui/Question";
import { Splitter } from "./ui/Splitter";
import { Tabs } from "./ui/Tabs";
import { Toasts } from "./ui/Toasts";

const PANEL = "sidebar-panel";
const TABS = ["Data", "History", "Help"].map((title) => ({ key: title, title }));

function Sidebar({ me }: { me: Me }) {
  const tab = useSignal("Data");
  return (
    <aside class="sidebar" aria-label="Sidebar">
      <Tabs
        label="Sidebar"
        panel={PANEL}
        tabs={TABS}
        chosen={tab.value}
        onChoose={(key) => {
          tab.value = key;
        }}
      />
      <div id={PANEL} class="panel" role="tabpanel" aria-label={tab.value}>
        {/* Hidden and not removed, so that what was unfolded stays so. */}
        <div hidden={tab.value !== "Data"}>
          <Data />
        </div>
        {tab.value === "History" && <History />}
        {tab.value === "Help" && <Help />}
      </div>
      <UploadList />
      <DiskMeter me={me} />
    </aside>
  );
}

function Main() {
  const editorShare = useSignal(36);
  return (
    <main style={{ "--editor-share": `${editorShare.value}%` }}>
      <Editor />
      <Splitter label="Height of the editor" percent={editorShare} />
      <Outcome />
    </main>
  );
}

export function Workspace({ me }: { me: Me }) {
  return (
    <div class={isDrawerOpen.value ? "workspace drawer-open" : "workspace"}>
      <Header me={me} />
      <Main />
      <Sidebar me={me} />
      <DropZone />
      <QuestionDialog />
      <Toasts />
    </div>
  );
}
