export const isApple = /Mac|iPhone|iPad/.test(navigator.platform);
const names: Record<string, string> = {
  $mod: isApple ? "⌘" : "Ctrl",
  Control: "Ctrl",
  Backquote: "`",
  ArrowDown: "↓",
  ArrowUp: "↑",
  ArrowLeft: "←",
  ArrowRight: "→",
};

/** Shows a shortcut that is written in tinykeys' notation: spaces separate presses, and "+" joins simultaneous keys. */
export function Keys({ binding }: { binding: string }) {
  return (
    <span className="keys">
      {binding.split(" ").map((press) => (
        <kbd key={press}>
          {press
            .split("+")
            .map((key) => names[key] ?? key.replace(/^[a-z]$/, (letter) => letter.toUpperCase()))
            .join(" ")}
        </kbd>
      ))}
    </span>
  );
}
