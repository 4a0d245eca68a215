import { ChevronDown, ChevronUp, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { IconButton } from "../../ui/Button";
import type { Viewer } from "./viewer";

const decorations = {
  matchBorder: "#7aa2ff",
  matchOverviewRuler: "#7aa2ff",
  activeMatchColorOverviewRuler: "#7aa2ff",
};

export function SearchBar({ viewer }: { viewer: Viewer }) {
  const field = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [found, setFound] = useState({ resultIndex: -1, resultCount: 0 });

  useEffect(() => {
    field.current?.focus();
    const listener = viewer.search.onDidChangeResults(setFound);
    return () => {
      listener.dispose();
      viewer.search.clearDecorations();
    };
  }, [viewer]);

  const older = () => viewer.search.findPrevious(text, { decorations });
  const newer = () => viewer.search.findNext(text, { decorations });
  const close = () => {
    viewer.state.setState({ searching: false });
    viewer.terminal.focus();
  };

  return (
    <div className="terminal-search row">
      <input
        ref={field}
        className="input grow"
        aria-label="Find in the terminal"
        placeholder="Find"
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          viewer.search.findPrevious(target.value, { decorations, incremental: true });
        }}
        onKeyDown={({ key, shiftKey }) => {
          if (key === "Enter") (shiftKey ? newer : older)();
          if (key === "Escape") close();
        }}
      />
      <output className="dim">
        {text && (found.resultCount > 0 ? `${found.resultIndex + 1} of ${found.resultCount}` : "No match")}
      </output>
      <IconButton small icon={ChevronUp} label="Older match" onClick={older} />
      <IconButton small icon={ChevronDown} label="Newer match" onClick={newer} />
      <IconButton small icon={X} label="Close search" onClick={close} />
    </div>
  );
}
