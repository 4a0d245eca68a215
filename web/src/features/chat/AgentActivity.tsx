import { MessagesSquare } from "lucide-react";
import type { Session } from "../../api/types";
import { hasChat, waitReason } from "../../state/derived/session";
import { StatusMark } from "../../ui/StatusMark";
import { EmptyState } from "../../ui/states";

const statusLabels: Partial<Record<Session["status"], string>> = {
  queued: "Waiting for a worker…",
  starting: "Starting…",
  working: "Working…",
};

/** Shows what the agent is doing. If the agent is idle and the chat is empty, explains how to begin. */
export function AgentActivity({ session, blank }: { session: Session; blank: boolean }) {
  const label =
    !session.status_guessed && ((session.status === "starting" && waitReason(session)) || statusLabels[session.status]);
  if (label) {
    return (
      <p className="row dim" role="status">
        <StatusMark mark="waiting" />
        {label}
      </p>
    );
  }
  return (
    blank && (
      <EmptyState icon={MessagesSquare} title="No messages yet">
        <p>
          {hasChat(session)
            ? "Tell it what to do. The Terminal tab is a shell in its worktree."
            : "A message is typed into its terminal when it is ready for one. Its replies are in the Terminal tab."}
        </p>
      </EmptyState>
    )
  );
}
