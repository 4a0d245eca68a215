import "./ui/theme.css";
import "./ui/controls.css";
import "./state/preferences/theme";
import { createRoot } from "react-dom/client";
import { loadCoreURL } from "./api/client";
import { problemOf } from "./api/problem";
import { App } from "./app/App";
import { signIn, takeCode } from "./features/sign-in/sign-in";
import { focusAfterPageLoad } from "./state/page/intents";
import { installTypeAhead } from "./state/page/type-ahead";
import { normalizeInitialUrl } from "./state/routing/route";
import { installInputGuards } from "./ui/input-guards";
import { Failure } from "./ui/states";

/** Signs in with the link that andon printed. The link may also be pasted into a tab that is already open. */
async function signInFromLink() {
  const code = takeCode();
  normalizeInitialUrl();
  if (code) await signIn(code);
}

installInputGuards();
installTypeAhead();
focusAfterPageLoad();

const root = createRoot(document.getElementById("root") as HTMLElement);
loadCoreURL().then(
  async () => {
    await signInFromLink();
    addEventListener("hashchange", signInFromLink);
    root.render(<App />);
  },
  (error) => root.render(<Failure title="Could not read config.json" problem={problemOf(error)} />),
);
