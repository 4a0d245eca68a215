export function LinesChanged({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="lines-changed">
      {additions > 0 && <span className="good">+{additions}</span>}
      {deletions > 0 && <span className="bad">−{deletions}</span>}
    </span>
  );
}
