/**
 * Handles input methods (IMEs) in place of xterm.js, which reads the committed text from its textarea after a timer.
 * That repeats or drops text when one composition follows another, and sends the Enter that confirms one. The browser's
 * compositionend event has exactly the committed text.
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
  // Browsers report key code 229 for any key that an input method handles.
  intercept("keydown", (event) => event.isComposing || event.keyCode === 229);
  intercept("beforeinput", ({ inputType, isComposing }) => {
    // A phone's keyboard reports Backspace only through this event.
    if (inputType === "deleteContentBackward" && !isComposing) type("\x7f");
    return false;
  });
}
