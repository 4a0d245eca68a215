import { useQuery } from "@tanstack/react-query";
import { backlogInterval, backlogQuery } from "../../state/queries/beads";
import { repoQuery } from "../../state/queries/repo";

/** Polls a repo's beads. */
export function useBeads(repo: string) {
  return useQuery({ ...backlogQuery(repo), refetchInterval: backlogInterval });
}

/** Polls a repo's details, because checking out another branch causes no event. */
export function usePolledRepo(repo: string) {
  return useQuery({ ...repoQuery(repo), refetchInterval: backlogInterval });
}
