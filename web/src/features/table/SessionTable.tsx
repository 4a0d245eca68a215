import "./table.css";
import { ArrowDown, ArrowUp, Plus, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { canWrite } from "../../state/connection/access";
import { describeTotal } from "../../state/derived/usage";
import { openOverlay } from "../../state/page/intents";
import { useRemovedUsage } from "../../state/queries/useRemovedUsage";
import { actionsFor, resume } from "../../state/sessions/actions";
import { useLostSessions, useSummaries } from "../../state/sessions/store";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/format";
import { Menu } from "../../ui/Menu";
import { EmptyState } from "../../ui/states";
import { useStableOrder } from "../../ui/useStableOrder";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { type Column, columns } from "./columns";
import { type Query, rowsOf, scopes, setQuery, useTableQuery } from "./query";

const heightOf = () => 40;
const cellProps = ({ flex, essential }: Column) => ({ style: { flex }, className: essential ? "" : "wide-only" });

/** The table view: all sessions, with sorting, filtering and bulk actions. */
export default function SessionTable() {
  const summaries = useSummaries();
  const query = useTableQuery();
  const [rows, listProps] = useStableOrder(
    useMemo(() => rowsOf(summaries, query), [summaries, query]),
    query,
  );
  const { scroller, canvas, visible } = useVirtualRows(rows, heightOf);

  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  // Bulk actions never apply to a selected row that the filter hides.
  const chosen = useMemo(
    () => rows.filter(({ key }) => selected.has(key)).map(({ session }) => session),
    [rows, selected],
  );
  const select = (id: string, on: boolean) =>
    setSelected(new Set(on ? [...selected, id] : [...selected].filter((t) => t !== id)));
  const lost = useLostSessions();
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
        {lost.length > 0 && canWrite() && (
          <Button className="wide-only" onClick={() => resume.run(lost)}>
            Resume all lost
          </Button>
        )}
        {canWrite() && (
          <Button variant="primary" onClick={() => openOverlay({ name: "new-session" })}>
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
                  onChange={({ target }) => setSelected(new Set(target.checked ? rows.map(({ key }) => key) : []))}
                />
              </th>
              {columns.map((column) => (
                <Heading key={column.name} column={column} query={query} onChange={setQuery} />
              ))}
              <th className="table-edge">
                <span className="sr-only">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody style={canvas} {...listProps}>
            {visible.map(({ row, index, style }) => (
              <tr key={row.key} style={style} aria-rowindex={index + 2}>
                <td className="table-edge">
                  <input
                    type="checkbox"
                    aria-label={`Select ${row.session.title}`}
                    checked={selected.has(row.key)}
                    onChange={({ target }) => select(row.key, target.checked)}
                  />
                </td>
                {columns.map((column) => (
                  <td key={column.name} {...cellProps(column)}>
                    {column.cell(row)}
                  </td>
                ))}
                <td className="table-edge">
                  {canWrite() && <Menu label={`Actions for ${row.session.title}`} items={actionsFor([row.session])} />}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length === 0 && <EmptyState icon={SearchX} title="No session matches" />}
      </div>
      {chosen.length > 0 && (
        <section className="table-bulk row" aria-label="Selected sessions">
          <span>{chosen.length} selected</span>
          {actionsFor(chosen).map(({ label, count, run }) => (
            <Button key={label} onClick={run}>
              {label} <span className="dim">{count}</span>
            </Button>
          ))}
          <Button variant="quiet" onClick={() => setSelected(new Set())}>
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
