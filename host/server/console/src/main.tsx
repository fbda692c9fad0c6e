import { render } from "preact";
import { SignIn } from "./account/SignIn";
import { me, openSession } from "./account/session";
import { problemOf } from "./api/http";
import { savedToken } from "./api/token";
import { keepDraft } from "./editor/draft";
import { resume } from "./jobs/run";
import { Empty } from "./ui/Empty";
import { sentence } from "./ui/format";
import { Workspace } from "./Workspace";
import "./styles/index.css";

function SignedIn() {
  return me.value && <Workspace me={me.value} />;
}

async function enter() {
  try {
    keepDraft((await openSession()).name);
    resume();
    render(<SignedIn />, document.body);
  } catch (error) {
    render(
      <Empty title={sentence(problemOf(error).message)}>
        <button type="button" onClick={enter}>
          Try again
        </button>
      </Empty>,
      document.body,
    );
  }
}

if (savedToken()) enter();
else render(<SignIn onSignedIn={enter} />, document.body);
