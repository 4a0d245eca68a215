import { create } from "zustand";

const narrow = matchMedia("(max-width: 760px)");

/** Whether the window is so narrow that only one pane fits. */
export const usePhone = create(() => narrow.matches);

narrow.addEventListener("change", () => usePhone.setState(narrow.matches, true));
