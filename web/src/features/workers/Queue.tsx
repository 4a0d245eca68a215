import { useMemo } from "react";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { useSessions } from "../../state/sessions/store";
import { Age } from "../../ui/Age";
import { Link } from "../../ui/Link";

/** How many queued sessions are listed. The workspace's session list and the table view show all of them. */
const shown = 100;

export function Queue() {
  const byId = useSessions((sessions) => sessions.byId);
  const queued = useMemo(
    () =>
      [...byId.values()]
        .filter(({ status }) => status === "queued")
        .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at)),
    [byId],
  );
  return (
    <section aria-label="Queue">
      <h3>
        Queue <span className="dim">· {queued.length.toLocaleString("en")}</span>
      </h3>
      {queued.length === 0 && <p className="dim">No session waits for a worker.</p>}
      <ul>
        {queued.slice(0, shown).map(({ id, title, queue_reason, created_at }) => (
          <li key={id}>
            <Link className="queued" href={sessionLink(id)} onNavigate={navigateTo}>
              <strong>{title}</strong>
              <span className="dim">{queue_reason ?? "about to start"}</span>
              <Age since={created_at} />
            </Link>
          </li>
        ))}
      </ul>
      {queued.length > shown && <p className="dim">And {(queued.length - shown).toLocaleString("en")} more.</p>}
    </section>
  );
}
