import { X } from "lucide-preact";
import { counted, size } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { uploads } from "./uploads";

/** The upload under way, and how many wait behind it. */
export function UploadList() {
  const [current, ...waiting] = uploads.value;
  if (!current) return null;
  const stopAll = () => {
    for (const { stop } of uploads.value) stop.abort();
  };
  return (
    <div class="upload">
      <span class="clipped">{current.path}</span>
      <IconButton icon={X} label="Stop uploading" onClick={stopAll} />
      <progress aria-label={`Uploading ${current.path}`} value={current.sent.value} max={current.content.size} />
      <span class="muted">
        {size(current.sent.value)} of {size(current.content.size)}
        {waiting.length > 0 && `, then ${counted(waiting.length, "more file")}`}
      </span>
    </div>
  );
}
