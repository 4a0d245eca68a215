import { useMemo } from "react";
import { create } from "zustand";
import type { FileDiff } from "../../api/types";
import { useSessions } from "../../state/sessions/store";
import { useDiffPreferences } from "./preferences";

/** The files that the user folded or unfolded, by session id. Any other file is folded if it is marked as viewed. */
const useFolds = create<Record<string, ReadonlyMap<string, boolean>>>(() => ({}));

/**
 * Returns a string that changes when the file changes: the blob ids in the patch's headers, or the tree hash if the
 * patch was left out.
 */
function versionOf(file: FileDiff, tree: string): string {
  return file.omitted ? tree : (file.patch.match(/^(index|new mode|rename from) .*/gm) ?? []).join();
}

/** Returns which files are viewed and which are folded, with functions to change that. */
export function useViewed(id: string, files: readonly FileDiff[], tree: string) {
  const marks = useDiffPreferences(({ viewed }) => viewed[id]);
  const folds = useFolds((all) => all[id]);
  const viewed = useMemo(() => {
    const versions = new Map(marks);
    return pathsOf(files, (file) => versions.has(file.path) && versions.get(file.path) === versionOf(file, tree));
  }, [files, marks, tree]);
  const folded = useMemo(
    () => pathsOf(files, ({ path }) => folds?.get(path) ?? viewed.has(path)),
    [files, folds, viewed],
  );

  const fold = (paths: string[], to: boolean | undefined) => {
    const next = new Map(useFolds.getState()[id]);
    for (const path of paths) {
      if (to === undefined || (to && viewed.has(path))) next.delete(path);
      else next.set(path, to);
    }
    useFolds.setState({ [id]: next });
  };

  const toggleViewed = (file: FileDiff) => {
    const versions = new Map(marks);
    if (viewed.has(file.path)) versions.delete(file.path);
    else versions.set(file.path, versionOf(file, tree));
    const { byId } = useSessions.getState();
    const others = Object.entries(useDiffPreferences.getState().viewed).filter(([session]) => byId.has(session));
    useDiffPreferences.setState({ viewed: { ...Object.fromEntries(others), [id]: [...versions] } });
    fold([file.path], undefined);
  };
  return { viewed, folded, fold, toggleViewed };
}

function pathsOf(files: readonly FileDiff[], test: (file: FileDiff) => boolean): ReadonlySet<string> {
  return new Set(files.filter(test).map(({ path }) => path));
}
