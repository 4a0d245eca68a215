import "./table.css";
import { ArrowDown, ArrowUp, Plus, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { mayAct } from "../../state/connection/access";
import { describeTotal } from "../../state/derived/usage";
import { openOverlay } from "../../state/page/intents";
import { useRemovedUsage } from "../../state/queries/useRemovedUsage";
import { actionsFor, resume } from "../../state/sessions/actions";
import { useLost, useStandings } from "../../state/sessions/store";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/format";
import { Menu } from "../../ui/Menu";
import { Blank } from "../../ui/states";
import { useHeldOrder } from "../../ui/useStableOrder";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { type Column, columns } from "./columns";
import { type Query, rowsOf, scopes, setQuery, useTableQuery } from "./query";

const heightOf = () => 40;
const cellProps = ({ flex, essential }: Column) => ({ style: { flex }, className: essential ? "" : "wide-only" });

export default function SessionTable() {
  const standings = useStandings();
  const query = useTableQuery();
  const [rows, hold] = useHeldOrder(
    useMemo(() => rowsOf(standings, query), [standings, query]),
    query,
  );
  const { scroller, canvas, visible } = useVirtualRows(rows, heightOf);

  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  // A row that the filter hides is never acted on.
  const chosen = useMemo(() => rows.filter(({ key }) => ticked.has(key)).map(({ session }) => session), [rows, ticked]);
  const tick = (id: string, on: boolean) =>
    setTicked(new Set(on ? [...ticked, id] : [...ticked].filter((t) => t !== id)));
  const lost = useLost();
  const removed = useRemovedUsage();
  const showsAll = query.text === "" && query.scope === "All";
  const total = useMemo(() => {
    const sessions = rows.map(({ session }) => session);
    return describeTotal(sessions, showsAll ? removed : undefined);
  }, [rows, showsAll, removed]);

  return (
    <main className="column">
      <div className="toolbar table-tools">
        <input
          type="search"
          className="input"
          aria-label="Filter sessions"
          placeholder="Filter"
          data-filter
          value={query.text}
          onChange={({ target }) => setQuery({ ...query, text: target.value })}
        />
        <select
          className="input"
          aria-label="Show"
          value={query.scope}
          onChange={({ target }) => setQuery({ ...query, scope: target.value })}
        >
          {Object.keys(scopes).map((scope) => (
            <option key={scope}>{scope}</option>
          ))}
        </select>
        <span className="grow clip dim wide-only">
          {plural(rows.length, "session")}
          {total && ` · ${total.long}`}
        </span>
        {lost.length > 0 && mayAct() && (
          <Button className="wide-only" onClick={() => resume.run(lost)}>
            Resume all lost
          </Button>
        )}
        {mayAct() && (
          <Button look="primary" onClick={() => openOverlay({ name: "new-session" })}>
            <Plus size={14} strokeWidth={2.4} />
            New
          </Button>
        )}
      </div>
      <div ref={scroller} className="scroller">
        <table className="session-table" aria-label="Sessions" aria-rowcount={rows.length + 1}>
          <thead>
            <tr>
              <th className="table-edge">
                <input
                  type="checkbox"
                  aria-label="Select all"
                  checked={chosen.length > 0 && chosen.length === rows.length}
                  onChange={({ target }) => setTicked(new Set(target.checked ? rows.map(({ key }) => key) : []))}
                />
              </th>
              {columns.map((column) => (
                <Heading key={column.name} column={column} query={query} onChange={setQuery} />
              ))}
              <th className="table-edge">
                <span className="unseen-text">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody style={canvas} {...hold}>
            {visible.map(({ row, index, style }) => (
              <tr key={row.key} style={style} aria-rowindex={index + 2}>
                <td className="table-edge">
                  <input
                    type="checkbox"
                    aria-label={`Select ${row.session.title}`}
                    checked={ticked.has(row.key)}
                    onChange={({ target }) => tick(row.key, target.checked)}
                  />
                </td>
                {columns.map((column) => (
                  <td key={column.name} {...cellProps(column)}>
                    {column.cell(row)}
                  </td>
                ))}
                <td className="table-edge">
                  {mayAct() && <Menu label={`Actions for ${row.session.title}`} items={actionsFor([row.session])} />}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length === 0 && <Blank icon={SearchX} title="No session matches" />}
      </div>
      {chosen.length > 0 && (
        <section className="table-bulk row" aria-label="Selected sessions">
          <span>{chosen.length} selected</span>
          {actionsFor(chosen).map(({ label, count, run }) => (
            <Button key={label} onClick={run}>
              {label} <span className="dim">{count}</span>
            </Button>
          ))}
          <Button look="quiet" onClick={() => setTicked(new Set())}>
            Clear
          </Button>
        </section>
      )}
    </main>
  );
}

function Heading({ column, query, onChange }: { column: Column; query: Query; onChange(query: Query): void }) {
  const sort = query.sort?.column === column ? query.sort : undefined;
  const next = sort?.reversed ? undefined : { column, reversed: sort !== undefined };
  const Arrow = sort?.reversed ? ArrowUp : ArrowDown;
  return (
    <th {...cellProps(column)} aria-sort={sort && (sort.reversed ? "descending" : "ascending")}>
      <button type="button" className="caption row" onClick={() => onChange({ ...query, sort: next })}>
        {column.name}
        {sort && <Arrow size={12} />}
      </button>
    </th>
  );
}
