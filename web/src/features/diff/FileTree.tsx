import "./tree.css";
import { Check, ChevronDown, ChevronRight, FileDiff, FileMinus, FilePlus, FileSymlink } from "lucide-react";
import { type KeyboardEvent, useId, useMemo, useState } from "react";
import { plural, printable } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { usePhone } from "../../ui/usePhone";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { FileBadges } from "./FileBadges";
import { isFolder, type TreeNode, treeNodes } from "./tree";
import type { Review } from "./useReview";

const heightOf = () => (usePhone.getState() ? 36 : 26);

interface Props {
  review: Review;
  /** The path of the file at the top of the diff. */
  topPath?: string;
  onPick(path: string): void;
}

/**
 * The tree of changed files. Its rows are virtualized, so the focus stays on the tree itself, and aria-activedescendant
 * names the active row.
 */
export function FileTree({ review, topPath, onPick }: Props) {
  const id = useId();
  const [filter, setFilter] = useState("");
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [activeKey, setActiveKey] = useState<string>();
  const nodes = useMemo(() => {
    const matching = review.files.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()));
    return treeNodes(matching, closed);
  }, [review.files, filter, closed]);
  const indexOf = (key?: string) => nodes.findIndex((node) => node.key === key);
  const activeIndex = Math.max(indexOf(activeKey), 0);
  const active = nodes[activeIndex];
  const scrollKey = `tree ${review.name}`;
  const { scroller, canvas, visible, virtualizer } = useVirtualRows(nodes, heightOf, scrollKey, active?.key);

  const moveTo = (index: number) => {
    if (!nodes[index]) return;
    setActiveKey(nodes[index].key);
    virtualizer.scrollToIndex(index);
  };
  const choose = (node: TreeNode) => {
    setActiveKey(node.key);
    if (!isFolder(node)) return onPick(node.key);
    const next = new Set(closed);
    if (next.has(node.key)) next.delete(node.key);
    else next.add(node.key);
    setClosed(next);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!active || event.ctrlKey || event.metaKey || event.altKey) return;
    const isOpen = isFolder(active) && !closed.has(active.key);
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(activeIndex + 1),
      ArrowUp: () => moveTo(activeIndex - 1),
      ArrowLeft: () => (isOpen ? choose(active) : moveTo(indexOf(active.parent))),
      ArrowRight: () => (isOpen ? moveTo(activeIndex + 1) : isFolder(active) && choose(active)),
      Home: () => moveTo(0),
      End: () => moveTo(nodes.length - 1),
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
        aria-activedescendant={active && `${id}${activeIndex}`}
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
              className={index === activeIndex ? "row active" : "row"}
              style={{ ...style, paddingLeft: Math.min(row.level, 8) * 10 }}
              title={printable(row.key)}
              aria-level={row.level}
              aria-posinset={row.position}
              aria-setsize={row.siblings}
              aria-expanded={isFolder(row) ? !closed.has(row.key) : undefined}
              aria-selected={row.key === topPath}
              onClick={() => choose(row)}
            >
              <Label review={review} node={row} closed={closed.has(row.key)} />
            </div>
          ))}
        </div>
      </div>
      {review.diff.files_omitted > 0 && <p className="dim">{plural(review.diff.files_omitted, "file")} left out</p>}
    </div>
  );
}

const icons = { added: FilePlus, modified: FileDiff, deleted: FileMinus, renamed: FileSymlink };

function Label({ review, node, closed }: { review: Review; node: TreeNode; closed: boolean }) {
  const { files, name } = node;
  const file = isFolder(node) ? undefined : files[0];
  const viewed = files.every(({ path }) => review.viewed.has(path));
  const Icon = file ? icons[file.change] : closed ? ChevronRight : ChevronDown;
  return (
    <>
      <Icon size={14} className="dim" />
      <span className={viewed ? "grow clip dim" : "grow clip"}>{printable(name)}</span>
      {(file || closed) && <FileBadges review={review} files={files} />}
      {file && !viewed && <LinesChanged additions={file.additions} deletions={file.deletions} />}
      {!file && <span className="file-mark dim">{files.length.toLocaleString("en")}</span>}
      {viewed && <Check size={14} className="good" role="img" aria-label="Viewed" />}
    </>
  );
}
