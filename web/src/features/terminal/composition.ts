/**
 * Takes input methods over from xterm.js, which works out what was committed from its textarea after a
 * timer. That repeats or drops text when one composition follows another, and submits on the Enter that
 * confirms one. The browser's own event says exactly what was committed.
 */
export function handleComposition(host: HTMLElement, textarea: HTMLTextAreaElement, type: (text: string) => void) {
  const preview = document.createElement("div");
  preview.className = "composition-view";
  textarea.after(preview);

  const intercept = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    handle: (event: HTMLElementEventMap[Name]) => boolean,
  ) => host.addEventListener(name, (event) => handle(event) && event.stopPropagation(), true);

  intercept("compositionstart", () => true);
  intercept("compositionupdate", ({ data }) => {
    // xterm.js keeps its textarea at the cursor.
    const { left, top, height } = textarea.style;
    Object.assign(preview.style, { left, top, height, lineHeight: height });
    preview.textContent = data;
    preview.classList.add("active");
    return true;
  });
  intercept("compositionend", ({ data }) => {
    preview.classList.remove("active");
    if (data) type(data);
    return true;
  });
  // 229 is the code of any key that an input method has taken.
  intercept("keydown", (event) => event.isComposing || event.keyCode === 229);
  intercept("beforeinput", ({ inputType, isComposing }) => {
    // A phone's keyboard has no other way to say Backspace.
    if (inputType === "deleteContentBackward" && !isComposing) type("\x7f");
    return false;
  });
}
