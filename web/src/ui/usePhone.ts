import { create } from "zustand";

const narrow = matchMedia("(max-width: 760px)");

/** Whether there is room for only one pane. */
export const usePhone = create(() => narrow.matches);

narrow.addEventListener("change", () => usePhone.setState(narrow.matches, true));
