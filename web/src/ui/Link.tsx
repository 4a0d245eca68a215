import type { ComponentProps } from "react";

/** A real link, so that it can be opened in a new tab. A plain click calls `onNavigate` instead of loading the page. */
export function Link({
  href,
  onNavigate,
  ...rest
}: ComponentProps<"a"> & { href: string; onNavigate(href: string): void }) {
  return (
    <a
      {...rest}
      href={href}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        onNavigate(href);
      }}
    />
  );
}
