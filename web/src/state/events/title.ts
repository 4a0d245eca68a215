const maxTitleLength = 60;

/** Derives a title from a text in the same way as the core. It uses Unicode's white space, which differs from `\s`. */
export function titleFromText(text: string): string {
  const first = text.match(/\P{White_Space}[^\n]*/u)?.[0] ?? "";
  const title = [...(first.match(/\P{White_Space}+/gu) ?? []).join(" ")];
  if (title.length <= maxTitleLength) return title.join("");
  const start = title.slice(0, maxTitleLength - 1).join("");
  return `${start.replace(/ $/, "")}…`;
}
