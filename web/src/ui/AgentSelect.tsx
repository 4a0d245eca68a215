import type { ComponentProps } from "react";

/** A select of agents, given as [name, installed]. An agent that is not installed is disabled. */
export function AgentSelect({ agents, children, ...rest }: { agents: [string, boolean][] } & ComponentProps<"select">) {
  return (
    <select className="input" {...rest}>
      {children}
      {agents.map(([name, installed]) => (
        <option key={name} value={name} disabled={!installed}>
          {installed ? name : `${name} (not installed)`}
        </option>
      ))}
    </select>
  );
}
