import "./palette.css";
import { Command as Cmdk } from "cmdk";
import { useState } from "react";
import { matchesFilter } from "../../state/derived/summary";
import { closeOverlay, enterSession } from "../../state/page/intents";
import { useSummaries } from "../../state/sessions/store";
import { Dialog } from "../../ui/Dialog";
import { Keys } from "../../ui/Keys";
import { StatusMark } from "../../ui/StatusMark";
import type { Command } from "./command";
import { commandsComeFirst } from "./order";
import { hitValue, SearchHits } from "./SearchHits";
import { useSearchHits } from "./useSearchHits";

/** The command palette, which finds sessions, commands and search hits. */
export function Palette({ commands }: { commands: Command[] }) {
  const [text, setText] = useState("");
  const terms = text.toLowerCase().split(/\s+/);
  // The list does not update while the palette is open, so that Enter always opens the highlighted item.
  const [summaries] = useState(useSummaries.getState);
  const sessions = summaries.filter((summary) => matchesFilter(summary, text)).slice(0, text ? 30 : 6);
  const found = commands.filter(({ label }) => terms.every((term) => label.toLowerCase().includes(term)));
  const search = useSearchHits(text);
  // The selection is controlled, so that the first item is selected even when search hits arrive late.
  const [picked, pick] = useState("");
  const ids = sessions.map(({ session }) => session.id);
  const labels = found.map(({ label }) => label);
  const titles = sessions.map(({ session }) => session.title);
  const commandsFirst = commandsComeFirst(text, titles, labels);
  const values = [...(commandsFirst ? [...labels, ...ids] : [...ids, ...labels]), ...search.hits.map(hitValue)];
  const choose = (run: () => void) => () => {
    closeOverlay();
    // Run after the dialog has closed and released the focus.
    setTimeout(run);
  };

  const sessionGroup = sessions.length > 0 && (
    <Cmdk.Group key="sessions" heading={<span className="caption">Sessions</span>}>
      {sessions.map(({ session: { id, title, agent }, mark, label }) => (
        <Cmdk.Item key={id} value={id} className="menu-item" onSelect={choose(() => enterSession(id))}>
          <StatusMark mark={mark} />
          <span className="grow clip">{title}</span>
          <span className="palette-status clip dim">{`${agent} · ${label.toLowerCase()}`}</span>
        </Cmdk.Item>
      ))}
    </Cmdk.Group>
  );
  const commandGroup = found.length > 0 && (
    <Cmdk.Group key="commands" heading={<span className="caption">Commands</span>}>
      {found.map(({ label, keys, run }) => (
        <Cmdk.Item key={label} value={label} className="menu-item" onSelect={choose(run)}>
          <span className="grow clip">{label}</span>
          {keys && <Keys binding={keys} />}
        </Cmdk.Item>
      ))}
    </Cmdk.Group>
  );

  return (
    <Dialog bare title="Jump to a session or command" onClose={closeOverlay}>
      <Cmdk
        className="palette"
        label="Jump to a session or command"
        shouldFilter={false}
        vimBindings={false}
        loop
        value={values.includes(picked) ? picked : (values[0] ?? "")}
        onValueChange={pick}
      >
        <Cmdk.Input placeholder="Jump to a session or command, or search" value={text} onValueChange={setText} />
        <Cmdk.List>
          {commandsFirst ? [commandGroup, sessionGroup] : [sessionGroup, commandGroup]}
          <SearchHits hits={search.hits} choose={choose} />
        </Cmdk.List>
        <Cmdk.Empty className="dim">{search.state ?? "Nothing matches"}</Cmdk.Empty>
      </Cmdk>
    </Dialog>
  );
}
