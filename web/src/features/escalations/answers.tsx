// The controls that answer each kind of escalation, such as an approval, a question or an alert.
import { type ComponentProps, useState } from "react";
import type { Escalation, EscalationResponse, Session } from "../../api/types";
import { isRunning } from "../../state/derived/session";
import { useDraft } from "../../state/page/drafts";
import { enterSession, openComposer } from "../../state/page/intents";
import { interrupt, resume, settingsActions } from "../../state/sessions/actions";
import { Button } from "../../ui/Button";
import { DeclineButton } from "./DeclineButton";
import { type Answerer, answerDraftKey } from "./useAnswer";

type Props = Answerer & { escalation: Escalation; session: Session };

export function ApprovalAnswers({ escalation, ready, answer }: Props) {
  const [note, setNote] = useDraft<string>(answerDraftKey(escalation.id));
  // Focus the note only when the user adds it, and not each time that a saved draft is shown again.
  const [justAdded, setJustAdded] = useState(false);
  const addNote = () => {
    setJustAdded(true);
    setNote("");
  };
  const give = (response: EscalationResponse) => ({
    "aria-disabled": !ready,
    onClick: () => answer({ ...response, text: note?.trim() || undefined }),
  });
  return (
    <>
      {note !== undefined && <Field autoFocus={justAdded} label="A note for the agent" value={note} onText={setNote} />}
      <div className="escalation-answers">
        <Button variant="needed" aria-keyshortcuts="a" {...give({ decision: "approve" })}>
          Approve
        </Button>
        <Button aria-keyshortcuts="d" {...give({ decision: "deny" })}>
          Deny
        </Button>
        {note === undefined && (
          <Button variant="quiet" className="escalation-aside" onClick={addNote}>
            Add a note
          </Button>
        )}
      </div>
      {escalation.subject && (
        <div className="escalation-always dim">
          Always allow in
          {(["session", "repo"] as const).map((always) => (
            <Button
              key={always}
              small
              aria-label={`Always allow in this ${always}`}
              title="Approves this, and exactly the same from now on"
              {...give({ decision: "approve", always })}
            >
              this {always}
            </Button>
          ))}
        </div>
      )}
    </>
  );
}

export function QuestionAnswers({ escalation: { id, options }, ready, answer }: Props) {
  const [text = "", setText] = useDraft<string>(answerDraftKey(id));
  return (
    <>
      {options.length > 0 && (
        <div className="escalation-answers">
          {[...new Set(options)].map((option) => (
            <Button
              key={option}
              className="escalation-option"
              aria-disabled={!ready}
              onClick={() => answer({ decision: "answer", text: option })}
            >
              {option}
            </Button>
          ))}
        </div>
      )}
      <form
        className="escalation-answers"
        onSubmit={(event) => {
          event.preventDefault();
          if (text.trim()) answer({ decision: "answer", text });
        }}
      >
        <Field label={options.length > 0 ? "Another answer" : "Your answer"} required value={text} onText={setText} />
        <Button type="submit" variant="needed" aria-disabled={!ready}>
          Answer
        </Button>
        <DeclineButton ready={ready} answer={answer} />
      </form>
    </>
  );
}

export function AlertAnswers({ escalation, session, ready, answer }: Props) {
  const step = nextStep(escalation, session);
  return (
    <div className="escalation-answers">
      {step && (
        <Button variant="needed" aria-disabled={!ready} onClick={() => ready && step.run()}>
          {step.label}
        </Button>
      )}
      <Button aria-keyshortcuts="d" aria-disabled={!ready} onClick={() => answer({ decision: "approve" })}>
        Dismiss
      </Button>
    </div>
  );
}

function nextStep({ cause }: Escalation, session: Session): { label: string; run(): void } | undefined {
  // Only freeing disk space helps, and the page can't do that.
  if (cause === "disk_full") return undefined;
  const [settings] = settingsActions(session);
  if (cause === "over_budget" && settings) return { ...settings, label: "Raise the budget…" };
  if (cause === "stuck") return { label: "Open the terminal", run: () => enterSession(session.id, "terminal") };
  const action = cause === "stalled" ? interrupt : resume;
  if (action.appliesTo(session)) return { label: action.label, run: () => action.run([session]) };
  return isRunning(session) ? { label: "Write to it", run: () => openComposer(session) } : undefined;
}

export function TerminalAnswers({ session, ready, answer }: Props) {
  return (
    <div className="escalation-answers">
      <Button variant="needed" onClick={() => enterSession(session.id, "terminal")}>
        Answer in the terminal
      </Button>
      <Button variant="quiet" aria-disabled={!ready} onClick={() => answer({ decision: "approve" })}>
        It is answered
      </Button>
    </div>
  );
}

function Field({ label, onText, ...rest }: ComponentProps<"input"> & { label: string; onText(text: string): void }) {
  return (
    <input
      className="input"
      aria-label={label}
      placeholder={label}
      onChange={({ target }) => onText(target.value)}
      {...rest}
    />
  );
}
