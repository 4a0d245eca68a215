/** Resolves after a delay, or as soon as `signal` is aborted. It never rejects. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    signal?.addEventListener("abort", () => resolve());
    setTimeout(resolve, milliseconds);
  });
}
