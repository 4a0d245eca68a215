import { MessagesSquare } from "lucide-react";
import type { Session } from "../../api/types";
import { hasChat, waitOf } from "../../state/derived/session";
import { StatusMark } from "../../ui/StatusMark";
import { Blank } from "../../ui/states";

const doing: Partial<Record<Session["status"], string>> = {
  queued: "Waiting for a worker…",
  starting: "Starting…",
  working: "Working…",
};

export function Doing({ session, blank }: { session: Session; blank: boolean }) {
  const words =
    !session.status_guessed && ((session.status === "starting" && waitOf(session)) || doing[session.status]);
  if (words) {
    return (
      <p className="row dim" role="status">
        <StatusMark mark="waiting" />
        {words}
      </p>
    );
  }
  return (
    blank && (
      <Blank icon={MessagesSquare} title="No messages yet">
        <p>
          {hasChat(session)
            ? "Tell it what to do. The Terminal tab is a shell in its worktree."
            : "A message is typed into its terminal when it is ready for one. Its replies are in the Terminal tab."}
        </p>
      </Blank>
    )
  );
}
