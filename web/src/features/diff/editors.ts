// The comment editors that are open in this browser tab. They survive scrolling, switching tabs and reloading.

import { useEffect, useRef } from "react";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import type { Comment } from "../../api/types";

interface Editors {
  /** The comments that have an open editor, by session id. */
  open: Record<string, Comment[]>;
  /**
   * The typed text, by comment id, or by session id for the overall note. It is kept separate from `open` so that
   * typing does not lay out the diff again.
   */
  texts: Record<string, string>;
}

export const useEditors = create(
  persist<Editors>(() => ({ open: {}, texts: {} }), {
    name: "andon.comments",
    storage: createJSONStorage(() => sessionStorage),
  }),
);

/** The id of the comment whose editor takes the focus as soon as it is shown. */
export const useEditorToFocus = create<string | null>(() => null);

export function setText(id: string, text: string) {
  useEditors.setState(({ texts: { [id]: _, ...texts } }) => ({ texts: text ? { ...texts, [id]: text } : texts }));
}

function setOpen(sessionId: string, change: (comments: Comment[]) => Comment[]) {
  useEditors.setState(({ open }) => ({ open: { ...open, [sessionId]: change(open[sessionId] ?? []) } }));
}

export function openEditor(sessionId: string, comment: Comment) {
  setText(comment.id, comment.text);
  setOpen(sessionId, (comments) => [...comments, comment]);
  useEditorToFocus.setState(comment.id, true);
}

export function closeEditor(sessionId: string, id: string) {
  setOpen(sessionId, (comments) => comments.filter((comment) => comment.id !== id));
  setText(id, "");
}

/** Returns a ref for a comment's text field, and focuses the field when its editor is opened. */
export function useEditorFocus(commentId: string) {
  const field = useRef<HTMLTextAreaElement>(null);
  const requested = useEditorToFocus((id) => id === commentId);
  useEffect(() => {
    if (!requested || !field.current) return;
    useEditorToFocus.setState(null, true);
    field.current.focus({ preventScroll: true });
    field.current.selectionStart = field.current.value.length;
    field.current.closest("article")?.scrollIntoView({ block: "nearest" });
  }, [requested]);
  return field;
}
