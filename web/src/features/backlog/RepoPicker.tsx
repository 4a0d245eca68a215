import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { useSessionOptions } from "../../state/queries/useSessionOptions";
import { backlogLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { useSessions } from "../../state/sessions/store";
import { Menu } from "../../ui/Menu";

/** A field that accepts any path, with a menu of the repos that have a dispatch or a session. */
export function RepoPicker({ repo, dispatched }: { repo: string; dispatched: string[] }) {
  const [typed, setTyped] = useState(repo);
  const defaultRepo = useSessionOptions().repo ?? repo;
  const sessionRepos = [...useSessions(({ byId }) => byId).values()].flatMap((session) =>
    session.worktree ? session.repo : [],
  );
  const known = [...new Set([defaultRepo, repo, ...dispatched, ...sessionRepos])].sort();
  return (
    <form
      className="backlog-repo row"
      onSubmit={(event) => {
        event.preventDefault();
        navigateTo(backlogLink(typed.trim()));
      }}
    >
      <input
        className="input grow"
        aria-label="Repository"
        spellCheck={false}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {known.length > 1 && (
        <Menu
          label="Other repositories"
          icon={ChevronDown}
          items={known.map((path) => ({
            label: path,
            current: path === repo,
            run: () => navigateTo(backlogLink(path)),
          }))}
        />
      )}
    </form>
  );
}
