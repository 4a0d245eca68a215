import "./tree.css";
import { Check, ChevronDown, ChevronRight, FileDiff, FileMinus, FilePlus, FileSymlink } from "lucide-react";
import { type KeyboardEvent, useId, useMemo, useState } from "react";
import { plural, printable } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { usePhone } from "../../ui/usePhone";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { FileMarks } from "./FileBadges";
import { type Branch, branchesOf, isFolder } from "./tree";
import type { Review } from "./useReview";

const heightOf = () => (usePhone.getState() ? 36 : 26);

interface Props {
  review: Review;
  /** The file at the top of the diff. */
  reading?: string;
  onPick(path: string): void;
}

/** Its rows come and go, so the focus stays on the tree, which names the active row. */
export function FileTree({ review, reading, onPick }: Props) {
  const id = useId();
  const [filter, setFilter] = useState("");
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [activeKey, setActiveKey] = useState<string>();
  const branches = useMemo(() => {
    const matching = review.files.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()));
    return branchesOf(matching, closed);
  }, [review.files, filter, closed]);
  const indexOf = (key?: string) => branches.findIndex((branch) => branch.key === key);
  const at = Math.max(indexOf(activeKey), 0);
  const active = branches[at];
  const placeName = `tree ${review.name}`;
  const { scroller, canvas, visible, virtualizer } = useVirtualRows(branches, heightOf, placeName, active?.key);

  const moveTo = (index: number) => {
    if (!branches[index]) return;
    setActiveKey(branches[index].key);
    virtualizer.scrollToIndex(index);
  };
  const choose = (branch: Branch) => {
    setActiveKey(branch.key);
    if (!isFolder(branch)) return onPick(branch.key);
    const next = new Set(closed);
    if (next.has(branch.key)) next.delete(branch.key);
    else next.add(branch.key);
    setClosed(next);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!active || event.ctrlKey || event.metaKey || event.altKey) return;
    const isOpen = isFolder(active) && !closed.has(active.key);
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      ArrowLeft: () => (isOpen ? choose(active) : moveTo(indexOf(active.parent))),
      ArrowRight: () => (isOpen ? moveTo(at + 1) : isFolder(active) && choose(active)),
      Home: () => moveTo(0),
      End: () => moveTo(branches.length - 1),
      Enter: () => choose(active),
      " ": () => choose(active),
      v: () => !isFolder(active) && active.files.map(review.toggleViewed),
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]?.();
  };

  return (
    <div className="file-tree column">
      <input
        className="input"
        aria-label="Filter the files"
        placeholder="Filter files"
        value={filter}
        onChange={({ target }) => {
          setFilter(target.value);
          setClosed(new Set());
        }}
      />
      {!active && <p className="dim">No files{filter && " match"}</p>}
      <div
        ref={scroller}
        className="scroller"
        role="tree"
        aria-label="Changed files"
        aria-activedescendant={active && `${id}${at}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div style={canvas}>
          {visible.map(({ row, index, style }) => (
            // biome-ignore lint/a11y: the tree has the focus, and takes the keys
            <div
              key={row.key}
              id={`${id}${index}`}
              role="treeitem"
              className={index === at ? "row active" : "row"}
              style={{ ...style, paddingLeft: Math.min(row.level, 8) * 10 }}
              title={printable(row.key)}
              aria-level={row.level}
              aria-posinset={row.position}
              aria-setsize={row.siblings}
              aria-expanded={isFolder(row) ? !closed.has(row.key) : undefined}
              aria-selected={row.key === reading}
              onClick={() => choose(row)}
            >
              <Label review={review} branch={row} closed={closed.has(row.key)} />
            </div>
          ))}
        </div>
      </div>
      {review.diff.files_omitted > 0 && <p className="dim">{plural(review.diff.files_omitted, "file")} left out</p>}
    </div>
  );
}

const icons = { added: FilePlus, modified: FileDiff, deleted: FileMinus, renamed: FileSymlink };

function Label({ review, branch, closed }: { review: Review; branch: Branch; closed: boolean }) {
  const { files, name } = branch;
  const file = isFolder(branch) ? undefined : files[0];
  const viewed = files.every(({ path }) => review.viewed.has(path));
  const Icon = file ? icons[file.change] : closed ? ChevronRight : ChevronDown;
  return (
    <>
      <Icon size={14} className="dim" />
      <span className={viewed ? "grow clip dim" : "grow clip"}>{printable(name)}</span>
      {(file || closed) && <FileMarks review={review} files={files} />}
      {file && !viewed && <LinesChanged additions={file.additions} deletions={file.deletions} />}
      {!file && <span className="file-mark dim">{files.length.toLocaleString("en")}</span>}
      {viewed && <Check size={14} className="good" role="img" aria-label="Viewed" />}
    </>
  );
}
