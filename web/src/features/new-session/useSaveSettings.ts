import { useMutation } from "@tanstack/react-query";
import type { Settings } from "../../api/types";
import { updateSettings } from "../../state/sessions/actions";

/** Returns a mutation that changes a session's settings. */
export function useSaveSettings(id: string, onSaved: () => void) {
  return useMutation({ mutationFn: (settings: Settings) => updateSettings(id, settings), onSuccess: onSaved });
}
