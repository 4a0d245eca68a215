import { Plus, X } from "lucide-react";
import type { SessionOptions } from "../../state/queries/useSessionOptions";
import { AgentSelect } from "../../ui/AgentSelect";
import { Button, IconButton } from "../../ui/Button";
import { type Entrant, supportFor } from "./agents";

const minEntrants = 2;
const maxEntrants = 16;

interface Props {
  options: SessionOptions;
  agents: [string, boolean][];
  entrants: Entrant[];
  onChange(entrants: Entrant[]): void;
}

export function Entrants({ options, agents, entrants, onChange }: Props) {
  return (
    <fieldset className="entrants">
      <legend className="dim">Entrants, each in its own worktree from the same commit</legend>
      {entrants.map(({ agent, model = "" }, index) => (
        <div key={index} className="row">
          <AgentSelect
            aria-label={`Entrant ${index + 1}`}
            agents={agents}
            value={agent}
            onChange={({ target }) => onChange(entrants.with(index, { agent: target.value }))}
          />
          <input
            className="input"
            aria-label={`Model of entrant ${index + 1}`}
            placeholder="Its own model"
            spellCheck={false}
            maxLength={200}
            disabled={!supportFor(options, agent).model}
            value={model}
            onChange={({ target }) => onChange(entrants.with(index, { agent, model: target.value }))}
          />
          <IconButton
            icon={X}
            label={`Remove entrant ${index + 1}`}
            disabled={entrants.length <= minEntrants}
            onClick={() => onChange(entrants.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button
        small
        disabled={entrants.length >= maxEntrants}
        onClick={() => onChange([...entrants, { agent: entrants.at(-1)?.agent ?? "shell" }])}
      >
        <Plus size={13} />
        Add an entrant
      </Button>
    </fieldset>
  );
}
