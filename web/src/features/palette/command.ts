/** An action in the command palette. */
export interface Command {
  label: string;
  /** The keyboard shortcut, in the notation of the tinykeys library. */
  keys?: string;
  run(): void;
}
