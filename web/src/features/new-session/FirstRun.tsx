import { GitBranchPlus } from "lucide-react";
import { mayAct } from "../../state/connection/access";
import { openOverlay } from "../../state/page/intents";
import { Button } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { Blank } from "../../ui/states";

export function FirstRun() {
  if (!mayAct()) return <Blank icon={GitBranchPlus} title="There are no sessions yet" />;
  return (
    <Blank icon={GitBranchPlus} title="Start your first session">
      <p>
        A session is an agent or a shell, in a git worktree of its own. It keeps running when you close this page, and
        when Andon restarts.
      </p>
      <Button look="primary" onClick={() => openOverlay({ name: "new-session" })}>
        New session
      </Button>
      <p>
        Or press <Keys binding="c" />, or run <code>andon new</code>.
      </p>
    </Blank>
  );
}
