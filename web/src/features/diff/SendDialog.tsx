import { problemOf } from "../../api/problem";
import { isLive } from "../../state/derived/session";
import { Button } from "../../ui/Button";
import { Dialog, DialogFoot } from "../../ui/Dialog";
import { FileName } from "../../ui/FileName";
import { plural } from "../../ui/format";
import { Failure } from "../../ui/states";
import { setText, useEditors } from "./editors";
import { lineName } from "./lines";
import { useSendReview } from "./useCommentMutations";
import type { Review } from "./useReview";

/** The dialog that sends the draft comments to the agent. */
export function SendDialog({
  review: { session, drafts, placedComments },
  onClose,
}: {
  review: Review;
  onClose(): void;
}) {
  const text = useEditors(({ texts }) => texts[session.id] ?? "");
  const unsaved = placedComments.filter(({ editing }) => editing).length;
  const { mutate, isPending, error } = useSendReview(session.id, () => {
    setText(session.id, "");
    onClose();
  });
  const send = () => !isPending && mutate({ drafts, text });
  return (
    <Dialog title={`Send ${plural(drafts.length, "comment")}`} onClose={onClose}>
      <div className="dialog-body">
        <textarea
          autoFocus
          className="input comment-field"
          aria-label="Overall note"
          placeholder="An overall note (optional)"
          readOnly={isPending}
          value={text}
          onChange={({ target }) => setText(session.id, target.value)}
          onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && send()}
        />
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <ul className="drafts" aria-label="Drafts" tabIndex={0}>
          {drafts.map(({ key, comment, outdated }) => (
            <li key={key}>
              <span className="row">
                <FileName path={comment.path} />
                <span className="file-mark dim">{lineName(comment)}</span>
                {outdated && <span className="tag">Outdated</span>}
              </span>
              <p className="clip">{comment.text}</p>
            </li>
          ))}
        </ul>
        {unsaved > 0 && <p>Still being written, and left out: {plural(unsaved, "comment")}.</p>}
        <DialogFoot failure={error && <Failure title="The review was not sent" problem={problemOf(error)} />}>
          <span className="grow dim">
            The agent gets one message{isLive(session) ? "." : ", which resumes the session."}
          </span>
          <Button variant="primary" aria-disabled={isPending} title="Ctrl+Enter" onClick={send}>
            Send
          </Button>
        </DialogFoot>
      </div>
    </Dialog>
  );
}
