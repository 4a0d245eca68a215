const outline = { fill: "none", stroke: "currentColor", strokeWidth: 1.6, strokeLinejoin: "round" } as const;
const diamond = "M6 1.3 10.7 6 6 10.7 1.3 6Z";

// Each status has its own shape, so that none depends on colour.
const shapes = {
  asking: <path d={diamond} {...outline} fill="currentColor" />,
  unseen: <path d={diamond} {...outline} />,
  working: <circle cx="6" cy="6" r="4.5" />,
  idle: <circle cx="6" cy="6" r="3.7" {...outline} />,
  waiting: <circle cx="6" cy="6" r="4" {...outline} strokeDasharray="17 9" />,
  away: <path d="M6 1.8 10.6 10H1.4Z" {...outline} />,
  failed: <rect x="1.7" y="1.7" width="8.6" height="8.6" rx="2" />,
  ended: <rect x="1.5" y="5" width="9" height="2" rx="1" />,
};

export function StatusMark({ mark }: { mark: keyof typeof shapes }) {
  return (
    <svg className={`mark ${mark}`} viewBox="0 0 12 12" fill="currentColor" aria-hidden="true">
      {shapes[mark]}
    </svg>
  );
}

/** A question mark for a status that was guessed, and not reported by the program. */
export function GuessMark() {
  return (
    <span title="A guess, from what its terminal prints">
      <span aria-hidden="true">?</span>
      <span className="sr-only"> (a guess)</span>
    </span>
  );
}
