import "./escalations.css";
import type { KeyboardEvent, ReactNode } from "react";
import type { Escalation, Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { Age } from "../../ui/Age";
import { ExactText } from "../../ui/ExactText";
import { Failure } from "../../ui/states";
import { AlertAnswers, ApprovalAnswers, QuestionAnswers, TerminalAnswers } from "./answers";
import { LandingAnswers } from "./LandingAnswers";
import { MultipleChoiceAnswers } from "./MultipleChoiceAnswers";
import { useAnswer } from "./useAnswer";

const answersByKind = { approval: ApprovalAnswers, question: QuestionAnswers, alert: AlertAnswers };

function answersFor({ kind, in_terminal, multiple, cause }: Escalation) {
  if (in_terminal) return TerminalAnswers;
  if (multiple) return MultipleChoiceAnswers;
  return cause === "landing" ? LandingAnswers : answersByKind[kind];
}

interface Props {
  escalation: Escalation;
  session: Session;
  /** A value that changes whenever the item may have moved on the screen. See `useStablePosition`. */
  layoutKey: string;
  /** A heading that identifies the escalation's session. */
  children?: ReactNode;
}

/**
 * Shows one open escalation (an approval, a question or an alert that waits for a person), with the controls to answer
 * it.
 */
export function EscalationItem({ escalation, session, layoutKey, children }: Props) {
  const { id, kind, title, created_at } = escalation;
  const { answerer, failure } = useAnswer(id, layoutKey);
  const Answers = answersFor(escalation);
  return (
    <article className="escalation" aria-label={title} tabIndex={-1} data-escalation onKeyDown={pressShortcut}>
      {children}
      <p className="escalation-title">
        <span className="grow">{kind === "approval" ? <ExactText text={title} /> : title}</span>
        <Age since={created_at} />
      </p>
      <Detail {...escalation} />
      {canWrite() ? (
        <Answers escalation={escalation} session={session} {...answerer} />
      ) : (
        <p className="dim">It waits for an operator.</p>
      )}
      {failure && <Failure {...failure} />}
    </article>
  );
}

/**
 * Clicks the button whose aria-keyshortcuts is the pressed key. It ignores a key that is held down. If the button is
 * out of view, it scrolls to the button and does not click it.
 */
function pressShortcut(event: KeyboardEvent<HTMLElement>) {
  if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>("[aria-keyshortcuts]")];
  const button = buttons.find((button) => button.getAttribute("aria-keyshortcuts") === event.key);
  if (!button || event.repeat) return;
  const { top, bottom } = button.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) button.click();
  else button.scrollIntoView({ block: "nearest" });
}

function Detail({ kind, title, detail, subject, cause }: Escalation) {
  if (kind !== "approval") {
    const more = withoutPrefix(title, detail);
    return (
      more && <Scrollable className={`escalation-detail dim${cause === "landing" ? " mono" : ""}`}>{more}</Scrollable>
    );
  }
  // The text to approve is never truncated or put in a scroll box, so the buttons come after its last line.
  const asked = subject?.target ?? detail;
  const preview = withoutPrefix(asked, detail);
  return (
    <>
      {asked && (
        <pre className="escalation-subject">
          <ExactText text={asked} />
        </pre>
      )}
      {preview && (
        <Scrollable className="escalation-detail mono dim">
          <ExactText text={preview} />
        </Scrollable>
      )}
    </>
  );
}

/** Removes the start of a detail if it repeats the text that is shown above it. */
function withoutPrefix(shown: string, detail: string): string {
  const start = shown.trim();
  return `${detail}\n`.startsWith(`${start}\n`) ? detail.slice(start.length).trim() : detail;
}

function Scrollable({ className, children }: { className: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className={className} tabIndex={0}>
      {children}
    </div>
  );
}
