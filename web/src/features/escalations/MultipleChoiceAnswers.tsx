import type { Escalation } from "../../api/types";
import { useDraft } from "../../state/page/drafts";
import { Button } from "../../ui/Button";
import { DeclineButton } from "./DeclineButton";
import { type Answerer, answerDraftKey } from "./useAnswer";

interface Draft {
  choices: string[];
  text: string;
}

/** The form for a question that allows several options, and optional free text. */
export function MultipleChoiceAnswers({ escalation, ready, answer }: Answerer & { escalation: Escalation }) {
  const [draft = { choices: [], text: "" }, setDraft] = useDraft<Draft>(answerDraftKey(escalation.id));
  const options = [...new Set(escalation.options)];
  const isEmpty = draft.choices.length === 0 && !draft.text.trim();

  function choose(option: string, chosen: boolean) {
    const choices = options.filter((other) => (other === option ? chosen : draft.choices.includes(other)));
    setDraft({ ...draft, choices });
  }

  return (
    <>
      {options.map((option) => (
        <label key={option} className="row">
          <input
            type="checkbox"
            checked={draft.choices.includes(option)}
            onChange={({ target }) => choose(option, target.checked)}
          />
          {option}
        </label>
      ))}
      <form
        className="escalation-answers"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isEmpty) answer({ decision: "answer", ...draft });
        }}
      >
        <input
          className="input"
          aria-label="Another answer"
          placeholder="Another answer"
          value={draft.text}
          onChange={({ target }) => setDraft({ ...draft, text: target.value })}
        />
        <Button type="submit" variant="needed" aria-disabled={!ready || isEmpty}>
          Answer
        </Button>
        <DeclineButton ready={ready} answer={answer} />
      </form>
    </>
  );
}
