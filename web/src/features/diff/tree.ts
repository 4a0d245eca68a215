import type { FileDiff } from "../../api/types";
import { groupBy } from "./groupBy";

/** A row of the file tree. A folder's key is its path with a slash at the end. */
export interface TreeNode {
  key: string;
  name: string;
  level: number;
  parent?: string;
  /** The node's position among its siblings, counted from 1. */
  position: number;
  siblings: number;
  /** Every file in the folder, or the file itself. */
  files: FileDiff[];
}

export const isFolder = ({ key }: TreeNode) => key.endsWith("/");

/** Returns the visible nodes, in the diff's order. A folder that contains only one folder shares a row with it. */
export function treeNodes(files: readonly FileDiff[], closed: ReadonlySet<string>): TreeNode[] {
  const nodes: TreeNode[] = [];
  const visit = (inside: readonly FileDiff[], level: number, parent = "") => {
    const children = [...childrenOf(parent, inside)].map(([key, files]) => [deepest(key, files), files] as const);
    for (const [index, [key, files]] of children.entries()) {
      const name = key.slice(parent.length).replace(/\/$/, "");
      const node = { key, name, level, parent, position: index + 1, siblings: children.length, files };
      nodes.push(node);
      if (isFolder(node) && !closed.has(key)) visit(files, level + 1, key);
    }
  };
  visit(files, 1);
  return nodes;
}

function childrenOf(folder: string, files: readonly FileDiff[]) {
  return groupBy(files, ({ path }) => path.slice(0, path.indexOf("/", folder.length) + 1) || path);
}

function deepest(key: string, files: FileDiff[]): string {
  if (!key.endsWith("/")) return key;
  const [only, other] = childrenOf(key, files).keys();
  return only?.endsWith("/") && !other ? deepest(only, files) : key;
}
