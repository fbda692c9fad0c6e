import { useSignal } from "@preact/signals";
import { ChevronRight, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface Props {
  icon: LucideIcon;
  name: string;
  detail?: string;
  /** What a click on the name does. Without `onOpen`, it shows or hides the children. */
  title?: string;
  onOpen?: () => void;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** A line of the sidebar, which may unfold. */
export function Item({ icon: Icon, name, detail, title, onOpen, actions, children }: Props) {
  const isUnfolded = useSignal(false);
  const toggle = () => {
    isUnfolded.value = !isUnfolded.value;
  };
  const open = () => {
    isUnfolded.value = true;
    onOpen?.();
  };
  return (
    <li>
      <div class="item">
        {children ? (
          <button
            type="button"
            class="icon-button fold"
            aria-label={`Contents of ${name}`}
            aria-expanded={isUnfolded.value}
            onClick={toggle}
          >
            <ChevronRight />
          </button>
        ) : (
          <span class="fold" />
        )}
        <button type="button" class="name" title={title ? `${name}\n${title}` : name} onClick={onOpen ? open : toggle}>
          <Icon /> <span class="clipped">{name}</span>
        </button>
        <span class="detail">{detail}</span>
        <span class="actions">{actions}</span>
      </div>
      {isUnfolded.value && children}
    </li>
  );
}
