import { Component, type ReactNode, Suspense } from "react";
import { Button } from "./Button";
import { Failure, Loading } from "./states";

/** A Suspense and error boundary. It keeps a lazily loaded part from breaking the rest of the page. */
export class Boundary extends Component<{ children: ReactNode; fallback?: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    const { error } = this.state;
    if (!error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    if (this.props.fallback) return this.props.fallback;
    return (
      <Failure title="This part of the page could not be shown" problem={{ detail: error.message }}>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Failure>
    );
  }
}
