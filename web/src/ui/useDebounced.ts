import { useEffect, useState } from "react";

/** Returns `value` once it has stayed the same for `delay` milliseconds. Until then it returns the previous one. */
export function useDebounced(value: string, delay: number): string {
  const [debounced, setDebounced] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return debounced;
}
