import { Command as Cmdk } from "cmdk";
import type { SearchHit } from "../../api/types";
import { momentOf } from "../../state/derived/moment";
import { hasChat, isShell } from "../../state/derived/session";
import { previewText } from "../../state/events/wording";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { openMoment } from "../../state/routing/shown-moment";
import { useSessions } from "../../state/sessions/store";
import { Age } from "../../ui/Age";

export const hitValue = ({ seq, kind }: SearchHit) => `${kind} ${seq}`;

function openHit(hit: SearchHit) {
  const session = useSessions.getState().byId.get(hit.session_id);
  // A title is set when the session is still empty, so a match in a title opens the present and not a past moment.
  if (!session || hit.kind === "title") return navigateTo(sessionLink(hit.session_id));
  openMoment(session.id, momentOf(hit), hasChat(session) ? "chat" : isShell(session) ? "terminal" : "messages");
}

const kinds = { title: "Title", message: "Message", tool: "Tool call" };

export function SearchHits({ hits, choose }: { hits: SearchHit[]; choose(run: () => void): () => void }) {
  if (hits.length === 0) return null;
  return (
    <Cmdk.Group heading={<span className="caption">Moments</span>}>
      {hits.map((hit) => (
        <Cmdk.Item
          key={hitValue(hit)}
          value={hitValue(hit)}
          className="menu-item hit"
          onSelect={choose(() => openHit(hit))}
        >
          <span className="clip">{previewText(hit.snippet)}</span>
          <span className="row dim">
            <span className="grow clip">{`${kinds[hit.kind]} · ${hit.title}`}</span>
            <Age since={hit.time} />
          </span>
        </Cmdk.Item>
      ))}
    </Cmdk.Group>
  );
}
