import { create } from "zustand";

/** Whether the token is a viewer's. It is known before any session is shown, and lasts as long as the token. */
export const useReadOnly = create(() => false);

export const canWrite = () => !useReadOnly.getState();
