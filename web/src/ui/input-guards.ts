// Page-wide rules for clicks and keys. They run before any component's handler, so none has to remember them.

const controls = "button, a, label, summary, input[type=checkbox], [role=option], [role=menuitem]";
/** Controls that people press quickly on purpose: toggles, and steps such as "next match". */
const repeatable = "label, summary, input, [aria-expanded], [aria-pressed], [data-repeatable], [data-repeatable] *";

const doubleTap = { milliseconds: 500, pixels: 16 };

export function installInputGuards() {
  addEventListener("click", doubleClickGuard(), true);
  addEventListener("keydown", ignoreHeldEnter, true);
  addEventListener("keydown", ignoreInputMethodKeys, true);
}

/** The second half of a double click would act twice, or press whatever the first half put under the pointer. */
function doubleClickGuard() {
  let first: { event: MouseEvent; control: Element | null } | undefined;
  return (event: MouseEvent) => {
    // A click that a key or a script made has no count.
    if (event.detail === 0 || !(event.target instanceof Element)) return;
    const control = event.target.closest(controls);
    // A label passes its click on to its field.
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

/** Not every touch screen counts its taps. */
function isSecondTap(event: MouseEvent, first: MouseEvent): boolean {
  return (
    event instanceof PointerEvent &&
    event.pointerType === "touch" &&
    event.timeStamp - first.timeStamp < doubleTap.milliseconds &&
    Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < doubleTap.pixels
  );
}

/** Enter presses a button again and again for as long as it is held down. */
function ignoreHeldEnter(event: KeyboardEvent) {
  const { key, repeat, target } = event;
  if (key === "Enter" && repeat && target instanceof HTMLButtonElement && !target.matches(repeatable)) {
    event.preventDefault();
  }
}

/**
 * An input method's Enter confirms a word, and its Esc drops one. Safari ends the composition before it
 * reports that key, and then only the key code 229 shows whose it is.
 */
function ignoreInputMethodKeys(event: KeyboardEvent) {
  if (event.isComposing || event.keyCode === 229) event.stopImmediatePropagation();
}
