import type { ComponentProps } from "react";

/** A real link, so that it can be opened in a new tab. A plain click calls `onFollow` instead of loading the page. */
export function Link({
  href,
  onFollow,
  ...rest
}: ComponentProps<"a"> & { href: string; onFollow(href: string): void }) {
  return (
    <a
      {...rest}
      href={href}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        onFollow(href);
      }}
    />
  );
}
