const maxTitleLength = 60;

/** Makes a title of a text, as the core does. Its spaces are Unicode's, which are not quite JavaScript's. */
export function titleFromText(text: string): string {
  const first = text.match(/\P{White_Space}[^\n]*/u)?.[0] ?? "";
  const title = [...(first.match(/\P{White_Space}+/gu) ?? []).join(" ")];
  if (title.length <= maxTitleLength) return title.join("");
  const start = title.slice(0, maxTitleLength - 1).join("");
  return `${start.replace(/ $/, "")}…`;
}
