/**
 * Returns whether commands are listed above sessions in the palette. Sessions also match by status, agent or repo, and
 * such matches must not hide a command: "stop" means the Stop command, and not every stopped session.
 */
export function commandsComeFirst(typed: string, sessionTitles: string[], commandLabels: string[]): boolean {
  const text = typed.trim().toLowerCase();
  const titles = sessionTitles.map((title) => title.toLowerCase());
  if (!text || titles.includes(text)) return false;
  const namesCommand = (label: string) => `${label.toLowerCase().replace("…", "")} `.startsWith(`${text} `);
  const terms = text.split(/\s+/);
  return commandLabels.some(namesCommand) || !titles.some((title) => terms.every((term) => title.includes(term)));
}
