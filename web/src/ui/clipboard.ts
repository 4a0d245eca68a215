/** Copies text. Browsers allow it only shortly after a click or a key. */
export async function copyText(text: string): Promise<void> {
  // navigator.clipboard is missing on insecure origins, such as a core on the local network.
  if (navigator.clipboard) return navigator.clipboard.writeText(text);

  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("copy", fill, true);
  const copied = document.execCommand("copy");
  removeEventListener("copy", fill, true);
  if (!copied) throw new Error("the browser did not allow it");
}
