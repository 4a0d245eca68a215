import "./sign-in.css";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { problemOf } from "../../api/problem";
import { Button } from "../../ui/Button";
import { EmptyState } from "../../ui/states";
import { useSignInProblem, useSignInWithToken } from "./sign-in";

export function SignedOut() {
  const problem = useSignInProblem();
  const [token, setToken] = useState("");
  const { mutate, error, isPending } = useSignInWithToken();
  return (
    <main className="column">
      <EmptyState icon={KeyRound} title="This browser is signed out">
        <p>
          Run <code>andon</code> in a repository. It prints a link that signs you in, and opens it. Your sessions keep
          running meanwhile.
        </p>
        <form
          className="sign-in row"
          onSubmit={(event) => {
            event.preventDefault();
            mutate(token.trim());
          }}
        >
          <input
            type="password"
            className="input grow"
            aria-label="Token"
            placeholder="Or paste a token from your team"
            autoComplete="off"
            required
            value={token}
            onChange={({ target }) => setToken(target.value)}
          />
          <Button type="submit" disabled={isPending}>
            Sign in
          </Button>
        </form>
        {(error || problem) && (
          <p className="bad" role="alert">
            {error
              ? `That token did not work: ${problemOf(error).detail}`
              : `That link did not work: ${problem?.detail}`}
          </p>
        )}
      </EmptyState>
    </main>
  );
}
