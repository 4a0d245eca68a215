// The empty, loading and error states of a pane.
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { StatusMark } from "./StatusMark";

export function EmptyState({
  icon: Icon,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="blank">
      {Icon && <Icon size={28} strokeWidth={1.4} />}
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <div className="blank loading" role="status">
      <span className="row">
        <StatusMark mark="waiting" />
        {children}
      </span>
    </div>
  );
}

interface FailureProps {
  title: string;
  problem: { detail: string; hint?: string };
  /** Buttons for the next step. */
  children?: ReactNode;
}

export function Failure({ title, problem, children }: FailureProps) {
  return (
    <div className="notice failure" role="alert">
      <div className="grow">
        <strong className="bad">{title}</strong>
        <pre>{[problem.detail, problem.hint].filter(Boolean).join("\n")}</pre>
      </div>
      {children}
    </div>
  );
}
