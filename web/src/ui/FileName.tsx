import { printable } from "./format";

/** Shows a path. If it does not fit, its folders are truncated before its file name. */
export function FileName({ path }: { path: string }) {
  const text = printable(path);
  const nameAt = text.lastIndexOf("/") + 1;
  return (
    <span className="file-name mono" title={text}>
      {nameAt > 0 && <span className="clip dim">{text.slice(0, nameAt)}</span>}
      <span className="clip">{text.slice(nameAt)}</span>
    </span>
  );
}
