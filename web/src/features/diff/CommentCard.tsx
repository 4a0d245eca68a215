import "./comments.css";
import { Pencil, Trash2 } from "lucide-react";
import type { KeyboardEvent } from "react";
import { problemOf } from "../../api/problem";
import { canWrite } from "../../state/connection/access";
import { Button, IconButton } from "../../ui/Button";
import { printable } from "../../ui/format";
import { Failure } from "../../ui/states";
import { closeEditor, openEditor, setText, useEditorFocus, useEditors } from "./editors";
import { lineName } from "./lines";
import { isDraft, type PlacedComment } from "./placed-comments";
import { useRemoveComment, useSaveComment } from "./useCommentMutations";
import type { Review } from "./useReview";

interface Props {
  review: Review;
  placed: PlacedComment;
  /** Called before the card is removed, so that the caller can move the focus elsewhere. */
  onLeave(): void;
}

/** Shows a review comment, or its editor. */
export function CommentCard({ review, placed, onLeave }: Props) {
  const { comment, editing } = placed;
  const { id } = review.session;
  const removal = useRemoveComment(id, comment.id, onLeave);
  return (
    <article className="comment" aria-label={`Comment on ${lineName(comment)}`}>
      <header className="row dim">
        <span className="clip">
          {!placed.file && `${printable(comment.path)}, `}
          {lineName(comment)}
        </span>
        {!editing && (
          <span className={isDraft(comment) ? "tag draft" : "tag"}>{isDraft(comment) ? "Draft" : "Sent"}</span>
        )}
        {placed.outdated && <span className="tag">Outdated</span>}
        <span className="grow" />
        {!editing && canWrite() && isDraft(comment) && (
          <IconButton small icon={Pencil} label="Edit" onClick={() => openEditor(id, comment)} />
        )}
        {!editing && canWrite() && (
          <IconButton
            small
            icon={Trash2}
            label="Delete"
            disabled={removal.isPending}
            onClick={() => removal.mutate()}
          />
        )}
      </header>
      {!placed.line && comment.excerpt && <pre className="dim">{comment.excerpt}</pre>}
      {editing ? <Editor review={review} placed={placed} onLeave={onLeave} /> : <p>{comment.text}</p>}
      {removal.error && <Failure title="The comment was not deleted" problem={problemOf(removal.error)} />}
    </article>
  );
}

function Editor({ review, placed: { comment }, onLeave }: Props) {
  const { id } = review.session;
  const text = useEditors(({ texts }) => texts[comment.id] ?? "");
  const field = useEditorFocus(comment.id);
  const close = () => {
    if (field.current?.closest("article")?.contains(document.activeElement)) onLeave();
    closeEditor(id, comment.id);
  };
  // If another tab sent or deleted the draft in the meantime, saving creates a new draft.
  const replacesDraft = review.drafts.some((draft) => draft.comment.id === comment.id);
  const { mutate, isPending, error } = useSaveComment(id, close);
  const canSave = text.trim() !== "" && !isPending;
  const save = () => canSave && mutate({ comment: { ...comment, text }, replacesDraft });

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
    if (event.key !== "Escape") return;
    // Escape never discards what was typed.
    if (text === comment.text) close();
    else onLeave();
  };
  return (
    <>
      <textarea
        ref={field}
        className="input comment-field"
        aria-label="Comment"
        placeholder="What should change?"
        readOnly={isPending}
        value={text}
        onChange={({ target }) => setText(comment.id, target.value)}
        onKeyDown={onKeyDown}
      />
      {error && <Failure title="The comment was not saved" problem={problemOf(error)} />}
      <footer className="row">
        <Button small variant="primary" aria-disabled={!canSave} title="Ctrl+Enter" onClick={save}>
          {replacesDraft ? "Save" : "Add comment"}
        </Button>
        <Button small variant="quiet" onClick={close}>
          Cancel
        </Button>
      </footer>
    </>
  );
}
