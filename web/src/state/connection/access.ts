import { create } from "zustand";

/** Whether the token has the viewer role. It is set before any session is shown, and changes only with the token. */
export const useReadOnly = create(() => false);

/** Returns whether the user may change anything, which is false for the viewer role. */
export const canWrite = () => !useReadOnly.getState();
