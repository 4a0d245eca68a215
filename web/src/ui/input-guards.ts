// Page-wide filters for clicks and keys. They run before any component's handler, so components need not repeat them.

const controls = "button, a, label, summary, input[type=checkbox], [role=option], [role=menuitem]";
/** Controls that people press quickly on purpose: toggles, and steps such as "next match". */
const repeatable = "label, summary, input, [aria-expanded], [aria-pressed], [data-repeatable], [data-repeatable] *";

const doubleTap = { milliseconds: 500, pixels: 16 };

/** Installs the filters. Call it once, before the first render. */
export function installInputGuards() {
  addEventListener("click", doubleClickGuard(), true);
  addEventListener("keydown", ignoreHeldEnter, true);
  addEventListener("keydown", ignoreInputMethodKeys, true);
}

/**
 * Returns a listener that drops the second click of a double click, which would act twice or press whatever the first
 * click moved under the pointer.
 */
function doubleClickGuard() {
  let first: { event: MouseEvent; control: Element | null } | undefined;
  return (event: MouseEvent) => {
    // A click from the keyboard or a script has a `detail` of zero.
    if (event.detail === 0 || !(event.target instanceof Element)) return;
    const control = event.target.closest(controls);
    // A click on a label also fires a click on its field.
    if (first?.control instanceof HTMLLabelElement && first.control.control === control) return;
    if (event.detail === 1 && !(first && isSecondTap(event, first.event))) {
      first = { event, control };
      return;
    }
    if (!control || (control === first?.control && control.matches(repeatable))) return;
    event.preventDefault();
    event.stopPropagation();
  };
}

/** Detects a double tap by time and distance, because not every touch screen counts taps in `detail`. */
function isSecondTap(event: MouseEvent, first: MouseEvent): boolean {
  return (
    event instanceof PointerEvent &&
    event.pointerType === "touch" &&
    event.timeStamp - first.timeStamp < doubleTap.milliseconds &&
    Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < doubleTap.pixels
  );
}

/** Ignores the repeats of a held Enter key, each of which would press the button again. */
function ignoreHeldEnter(event: KeyboardEvent) {
  const { key, repeat, target } = event;
  if (key === "Enter" && repeat && target instanceof HTMLButtonElement && !target.matches(repeatable)) {
    event.preventDefault();
  }
}

/**
 * Hides an input method's keys, such as the Enter that confirms a word, from all handlers. Safari ends the composition
 * before it reports that key, so only key code 229 identifies it there.
 */
function ignoreInputMethodKeys(event: KeyboardEvent) {
  if (event.isComposing || event.keyCode === 229) event.stopImmediatePropagation();
}
