import type { MouseEvent } from "react";

/** For onClickCapture. The second half of a double click would press whatever the first put under the pointer. */
export function firstClickOnly(event: MouseEvent) {
  if (event.detail < 2 || !(event.target as Element).closest("button, a, [role=option]")) return;
  event.preventDefault();
  event.stopPropagation();
}
