import { Command as Cmdk } from "cmdk";
import type { Hit } from "../../api/types";
import { momentOf } from "../../state/derived/moment";
import { hasChat, isShell } from "../../state/derived/session";
import { gist } from "../../state/events/wording";
import { sessionLink } from "../../state/routing/links";
import { go } from "../../state/routing/route";
import { openMoment } from "../../state/routing/shown-moment";
import { useSessions } from "../../state/sessions/store";
import { Age } from "../../ui/Age";

export const hitValue = ({ seq, kind }: Hit) => `${kind} ${seq}`;

function open(hit: Hit) {
  const session = useSessions.getState().byId.get(hit.session_id);
  // Nothing has happened yet when a session gets its title.
  if (!session || hit.kind === "title") return go(sessionLink(hit.session_id));
  openMoment(session.id, momentOf(hit), hasChat(session) ? "chat" : isShell(session) ? "terminal" : "messages");
}

const kinds = { title: "Title", message: "Message", tool: "Tool call" };

export function Hits({ hits, choose }: { hits: Hit[]; choose(run: () => void): () => void }) {
  if (hits.length === 0) return null;
  return (
    <Cmdk.Group heading={<span className="caption">Moments</span>}>
      {hits.map((hit) => (
        <Cmdk.Item
          key={hitValue(hit)}
          value={hitValue(hit)}
          className="menu-item hit"
          onSelect={choose(() => open(hit))}
        >
          <span className="clip">{gist(hit.snippet)}</span>
          <span className="row dim">
            <span className="grow clip">{`${kinds[hit.kind]} · ${hit.title}`}</span>
            <Age since={hit.time} />
          </span>
        </Cmdk.Item>
      ))}
    </Cmdk.Group>
  );
}
