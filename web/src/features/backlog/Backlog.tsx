import "./backlog.css";
import { ListChecks, ListX, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { problemOf } from "../../api/problem";
import type { Bead } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { useBeadSearch } from "../../state/queries/beads";
import { useSessionOptions } from "../../state/queries/useSessionOptions";
import { useParam } from "../../state/routing/route";
import { Button } from "../../ui/Button";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { usePhone } from "../../ui/usePhone";
import { BeadList } from "./BeadList";
import { DispatchPanel } from "./DispatchPanel";
import { RepoPicker } from "./RepoPicker";
import { groupsOf } from "./stages";
import { useBeads, usePolledRepo } from "./useBacklog";
import { phaseOf, useDispatches } from "./useDispatch";

/**
 * The page that lists a repo's beads (issues in the Beads tracker) by stage. Beside them are the settings for dispatch,
 * which starts sessions for ready beads automatically.
 */
export default function Backlog() {
  const defaultRepo = useSessionOptions().repo;
  const repo = useParam("repo") ?? defaultRepo;
  return repo === undefined ? <Loading /> : <RepoBacklog key={repo} repo={repo} />;
}

function RepoBacklog({ repo }: { repo: string }) {
  const info = usePolledRepo(repo);
  const root = info.data?.root ?? repo;
  const dispatches = useDispatches();
  const plan = dispatches.data?.find((dispatch) => dispatch.repo === root);
  const onPhone = usePhone();
  const [dispatchShown, setDispatchShown] = useState(false);
  return (
    <main className="column" tabIndex={-1}>
      <div className="backlog-head toolbar">
        <h2>Backlog</h2>
        <RepoPicker repo={repo} dispatched={dispatches.data?.flatMap(({ repo }) => repo ?? []) ?? []} />
        {onPhone && (
          <Button aria-expanded={dispatchShown} onClick={() => setDispatchShown(!dispatchShown)}>
            {dispatchShown ? "Beads" : `Dispatch: ${phaseOf(plan)}`}
          </Button>
        )}
      </div>
      <div className="backlog">
        {!(onPhone && dispatchShown) && <Beads repo={repo} />}
        {(!onPhone || dispatchShown) && (
          <aside className="dispatch" aria-label="Dispatch">
            {dispatches.data && !info.isPending ? (
              <fieldset disabled={!canWrite()}>
                <DispatchPanel
                  repo={root}
                  plan={plan}
                  hasCheck={info.data?.has_check ?? false}
                  checkedOut={info.data?.branch ?? ""}
                />
              </fieldset>
            ) : dispatches.error ? (
              <Failure title="Could not read the dispatch" problem={problemOf(dispatches.error)} />
            ) : (
              <Loading />
            )}
          </aside>
        )}
      </div>
    </main>
  );
}

function Beads({ repo }: { repo: string }) {
  const { data: beads, error, refetch } = useBeads(repo);
  const [search, setSearch] = useState("");
  const [stage, setStage] = useState<Bead["stage"]>();
  const found = useBeadSearch(beads, search);
  const groups = useMemo(() => groupsOf(found), [found]);
  const shown = useMemo(
    () => groups.filter((group) => group.beads.length > 0 && (!stage || group.stage === stage)),
    [groups, stage],
  );
  const problem = error && problemOf(error);

  if (!beads) {
    if (!problem) return <Loading>Reading the beads…</Loading>;
    return (
      <EmptyState icon={ListX} title="Could not read the beads">
        <p role="alert">{[problem.detail, problem.hint].filter(Boolean).join("\n")}</p>
        <Button onClick={() => refetch()}>Try again</Button>
      </EmptyState>
    );
  }
  const filter = (label: string, count: number, only?: Bead["stage"]) => (
    <Button key={label} small variant="quiet" aria-pressed={stage === only} onClick={() => setStage(only)}>
      {label} <span className="tag">{count.toLocaleString("en")}</span>
    </Button>
  );
  return (
    <div className="column">
      <div className="backlog-tools toolbar">
        <input
          type="search"
          className="input"
          aria-label="Search the beads"
          placeholder="Search by id, title or label"
          data-filter
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <div className="backlog-stages">
          {filter("All", found.length)}
          {groups.map((group) => filter(group.label, group.beads.length, group.stage))}
        </div>
      </div>
      {problem && problem.code !== "no_answer" && <Failure title="These may be out of date" problem={problem} />}
      {beads.length === 0 ? (
        <EmptyState icon={ListChecks} title="The backlog is clear">
          <p>
            Add to it with <code>bd create</code>.
          </p>
        </EmptyState>
      ) : shown.length === 0 ? (
        <EmptyState icon={SearchX} title={search ? "No bead matches" : "No bead is at this stage"} />
      ) : (
        <BeadList key={`${stage} ${search}`} repo={repo} groups={shown} />
      )}
    </div>
  );
}
