/**
 * Whether commands go above sessions in the palette. Sessions also match by their status, agent or repo, and
 * those must not hide the command that was typed: "stop" means Stop, and not every stopped session.
 */
export function commandsComeFirst(typed: string, sessionTitles: string[], commandLabels: string[]): boolean {
  const text = typed.trim().toLowerCase();
  const titles = sessionTitles.map((title) => title.toLowerCase());
  if (!text || titles.includes(text)) return false;
  const namesCommand = (label: string) => `${label.toLowerCase().replace("…", "")} `.startsWith(`${text} `);
  const terms = text.split(/\s+/);
  return commandLabels.some(namesCommand) || !titles.some((title) => terms.every((term) => title.includes(term)));
}
