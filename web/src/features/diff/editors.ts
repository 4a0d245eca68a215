// What is being written in this tab. It outlives its row, a change of tab and a reload.

import { useEffect, useRef } from "react";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import type { Comment } from "../../api/types";

interface Editors {
  /** By session, the comments with an editor open. */
  open: Record<string, Comment[]>;
  /** By comment, and by session for the overall note. Apart from `open`, so that typing lays nothing out. */
  texts: Record<string, string>;
}

export const useEditors = create(
  persist<Editors>(() => ({ open: {}, texts: {} }), {
    name: "andon.comments",
    storage: createJSONStorage(() => sessionStorage),
  }),
);

/** The comment whose editor takes the keyboard as soon as it is on show. */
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
