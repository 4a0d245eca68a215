import type { ComponentProps } from "react";

/** Offers each agent that is installed, and says that the others are not. */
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
