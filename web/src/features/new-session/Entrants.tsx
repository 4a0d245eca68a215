import { Plus, X } from "lucide-react";
import type { Offer } from "../../state/queries/useSessionOptions";
import { AgentSelect } from "../../ui/AgentSelect";
import { Button, IconButton } from "../../ui/Button";
import { type Entrant, supportFor } from "./agents";

const fewest = 2;
const most = 16;

interface Props {
  offer: Offer;
  agents: [string, boolean][];
  entrants: Entrant[];
  onChange(entrants: Entrant[]): void;
}

export function Entrants({ offer, agents, entrants, onChange }: Props) {
  return (
    <fieldset className="entrants">
      <legend className="dim">Entrants, each in its own worktree from the same commit</legend>
      {entrants.map(({ agent, model = "" }, at) => (
        <div key={at} className="row">
          <AgentSelect
            aria-label={`Entrant ${at + 1}`}
            agents={agents}
            value={agent}
            onChange={({ target }) => onChange(entrants.with(at, { agent: target.value }))}
          />
          <input
            className="input"
            aria-label={`Model of entrant ${at + 1}`}
            placeholder="Its own model"
            spellCheck={false}
            maxLength={200}
            disabled={!supportFor(offer, agent).model}
            value={model}
            onChange={({ target }) => onChange(entrants.with(at, { agent, model: target.value }))}
          />
          <IconButton
            icon={X}
            label={`Remove entrant ${at + 1}`}
            disabled={entrants.length <= fewest}
            onClick={() => onChange(entrants.toSpliced(at, 1))}
          />
        </div>
      ))}
      <Button
        small
        disabled={entrants.length >= most}
        onClick={() => onChange([...entrants, { agent: entrants.at(-1)?.agent ?? "shell" }])}
      >
        <Plus size={13} />
        Add an entrant
      </Button>
    </fieldset>
  );
}
