// Matches characters that have no glyph or that change how their neighbours are shown, except space, tab and newline.
const invisible = /((?:(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,1000})/u;

const nameOf = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

/**
 * Shows text that the user must verify, such as a command to approve. Every character is visible,
 * in its true order.
 */
export function ExactText({ text }: { text: string }) {
  return <span className="exact">{text.split(invisible).map(render)}</span>;
}

function render(part: string, index: number) {
  if (index % 2 === 0) return part;
  return (
    <span key={index} className="invisible" title="An invisible character">
      {Array.from(part, nameOf).join(" ")}
    </span>
  );
}
