// What has no glyph of its own, or changes how its neighbours read. Spaces, tabs and newlines are left alone.
const invisible = /((?:(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,1000})/u;

const nameOf = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

/** Text to be judged by eye: every character shows, in the order in which a program reads it. */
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
