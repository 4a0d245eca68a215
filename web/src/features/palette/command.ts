/** Something that the operator can do from the palette, and perhaps with a key. */
export interface Command {
  label: string;
  /** In tinykeys' notation. */
  keys?: string;
  run(): void;
}
