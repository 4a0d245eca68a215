import { GitBranchPlus } from "lucide-react";
import { canWrite } from "../../state/connection/access";
import { openOverlay } from "../../state/page/intents";
import { Button } from "../../ui/Button";
import { Keys } from "../../ui/Keys";
import { EmptyState } from "../../ui/states";

/** The page that is shown while there are no sessions. */
export function FirstRun() {
  if (!canWrite()) return <EmptyState icon={GitBranchPlus} title="There are no sessions yet" />;
  return (
    <EmptyState icon={GitBranchPlus} title="Start your first session">
      <p>
        A session is an agent or a shell, in a git worktree of its own. It keeps running when you close this page, and
        when Andon restarts.
      </p>
      <Button variant="primary" onClick={() => openOverlay({ name: "new-session" })}>
        New session
      </Button>
      <p>
        Or press <Keys binding="c" />, or run <code>andon new</code>.
      </p>
    </EmptyState>
  );
}
