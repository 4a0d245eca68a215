import { GitFork } from "lucide-react";
import type { Session } from "../../api/types";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { useSession } from "../../state/sessions/store";
import { Link } from "../../ui/Link";

export function ForkedFrom({ fork }: { fork: NonNullable<Session["fork"]> }) {
  const origin = useSession(fork.session_id);
  return (
    <p className="row dim">
      <GitFork size={13} />
      {origin ? (
        <Link className="clip accent" href={sessionLink(origin.id)} title={origin.title} onNavigate={navigateTo}>
          Forked from “{origin.title}”
        </Link>
      ) : (
        "Forked from a session that was removed"
      )}
    </p>
  );
}
