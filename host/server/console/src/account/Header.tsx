import { CircleUser, LogOut, Moon, PanelLeft, Sun } from "lucide-preact";
import { signOut } from "../api/token";
import type { Me } from "../api/types";
import { isDrawerOpen } from "../ui/drawer";
import { IconButton } from "../ui/IconButton";
import { isDark, toggleTheme } from "../ui/theme";
import { refreshUsage } from "./session";
import { Usage } from "./Usage";

export function Brand() {
  return (
    <h1 class="brand">
      <img src="icon.svg" alt="" /> weir
    </h1>
  );
}

export function Header({ me }: { me: Me }) {
  return (
    <header class="header">
      <Brand />
      <button
        type="button"
        class="quiet drawer-button"
        aria-expanded={isDrawerOpen.value}
        onClick={() => {
          isDrawerOpen.value = !isDrawerOpen.value;
        }}
      >
        <PanelLeft /> Data
      </button>
      <span class="spacer" />
      <IconButton
        icon={isDark.value ? Sun : Moon}
        label={isDark.value ? "Use light colours" : "Use dark colours"}
        onClick={toggleTheme}
      />
      <button type="button" class="quiet" popovertarget="account" title="Usage and quotas" onClick={refreshUsage}>
        <CircleUser /> <span class="clipped">{me.name}</span>
      </button>
      <section id="account" class="account" popover="auto" aria-label="Usage and quotas">
        <Usage me={me} />
        <footer>
          <span class="muted">
            weir {me.version} ·{" "}
            <a href="licenses.txt" target="_blank" rel="noopener">
              Licences
            </a>
          </span>
          <button type="button" onClick={signOut}>
            <LogOut /> Sign out
          </button>
        </footer>
      </section>
    </header>
  );
}
