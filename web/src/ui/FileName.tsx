/** Shows a path on one line, in its own order. A control character in it, such as a newline, is written as its escape. */
export function printable(path: string): string {
  return path.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (control) =>
    control < " " ? JSON.stringify(control).slice(1, -1) : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A path whose folders give way before its name does. */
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
