import { KeyRound } from "lucide-react";
import { useSignInProblem } from "../../state/sign-in";
import { Blank } from "../../ui/states";

export function SignedOut() {
  const problem = useSignInProblem();
  return (
    <main className="column">
      <Blank icon={KeyRound} title="This browser is signed out">
        <p>
          Run <code>andon</code> in a repository. It prints a link that signs you in, and opens it. Your sessions keep
          running meanwhile.
        </p>
        {problem && (
          <p className="bad" role="alert">
            That link did not work: {problem.detail}
          </p>
        )}
      </Blank>
    </main>
  );
}
