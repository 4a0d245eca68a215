import { Button } from "../../ui/Button";
import type { Answerer } from "./useAnswer";

/** Closes a question without answering it. */
export function DeclineButton({ ready, answer }: Pick<Answerer, "ready" | "answer">) {
  return (
    <Button variant="quiet" aria-keyshortcuts="d" aria-disabled={!ready} onClick={() => answer({ decision: "deny" })}>
      Decline
    </Button>
  );
}
