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

/** Shows a binding in tinykeys' notation: presses split by spaces, and the keys of a chord by "+". */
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
