import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { IconButton } from "../../ui/Button";
import { countMatches, highlightLimit } from "./matches";
import type { TerminalView } from "./terminal-view";

const decorations = {
  matchBorder: "#7aa2ff",
  matchOverviewRuler: "#7aa2ff",
  activeMatchColorOverviewRuler: "#7aa2ff",
};

export function SearchBar({ view, requests }: { view: TerminalView; requests: number }) {
  const field = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [found, setFound] = useState({ resultIndex: -1, resultCount: 0 });

  useEffect(() => {
    if (requests === 0) return;
    field.current?.focus();
    field.current?.select();
  }, [requests]);

  useEffect(() => {
    const listener = view.search.onDidChangeResults((results) =>
      setFound(
        results.resultCount < highlightLimit ? results : countMatches(view.terminal, field.current?.value ?? ""),
      ),
    );
    return () => {
      listener.dispose();
      view.search.clearDecorations();
    };
  }, [view]);

  const older = () => view.search.findPrevious(text, { decorations });
  const newer = () => view.search.findNext(text, { decorations });
  const close = () => {
    view.state.setState({ findRequests: 0 });
    view.terminal.focus();
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey, shiftKey, nativeEvent } = event;
    if (key === "Escape") close();
    // The copy shortcut copies the current match. But if text is selected in the search field, a plain Ctrl+C or Cmd+C
    // copies that text.
    const isCopy = key.toLowerCase() === "c" && (ctrlKey || metaKey);
    if (isCopy && !shiftKey && field.current?.selectionStart !== field.current?.selectionEnd) return;
    if (!view.handleShortcut(nativeEvent) && isCopy) view.copySelection();
  };

  return (
    <search className="terminal-search row" data-repeatable onKeyDown={onKeyDown}>
      <input
        ref={field}
        className="input grow"
        aria-label="Find in the terminal"
        placeholder="Find"
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          view.search.findPrevious(target.value, { decorations, incremental: true });
        }}
        onKeyDown={({ key, shiftKey }) => key === "Enter" && (shiftKey ? newer : older)()}
      />
      <output className="dim">
        {text && (found.resultCount > 0 ? `${found.resultIndex + 1} of ${found.resultCount}` : "No match")}
      </output>
      <IconButton small icon={ChevronUp} label="Older match" onClick={older} />
      <IconButton small icon={ChevronDown} label="Newer match" onClick={newer} />
      <IconButton small icon={X} label="Close search" onClick={close} />
    </search>
  );
}
