import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { type MouseEvent, type ReactNode, useRef, useState } from "react";
import { IconButton } from "./Button";

interface Props {
  title: string;
  /** Hides the heading, except from screen readers. */
  bare?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Focuses the dialog's first field. By default, Radix would focus the Close button. */
function focusFirstField(event: Event) {
  event.preventDefault();
  const dialog = event.target as HTMLElement;
  (dialog.querySelector<HTMLElement>(":is(input, select, textarea):enabled") ?? dialog).focus();
}

export function Dialog({ title, bare, onClose, children }: Props) {
  const [opener] = useState(document.activeElement);
  const giveFocusBack = (event: Event) => {
    event.preventDefault();
    // Restore the focus only if the dialog's action has not moved it elsewhere.
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
  };
  // If a double click opened the dialog, its second click must neither move the focus nor close the dialog.
  const pressed = useRef(false);
  const keepFocus = (event: MouseEvent) => {
    pressed.current ||= event.detail < 2;
    if (!pressed.current) event.preventDefault();
  };
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop" onMouseDown={keepFocus} onClick={() => pressed.current && onClose()} />
        <Radix.Content
          className="dialog"
          aria-describedby={undefined}
          onOpenAutoFocus={focusFirstField}
          onCloseAutoFocus={giveFocusBack}
          onMouseDownCapture={keepFocus}
          onPointerDownOutside={(event) => event.preventDefault()}
        >
          {bare ? (
            <Radix.Title className="sr-only">{title}</Radix.Title>
          ) : (
            <header className="row">
              <Radix.Title className="grow clip">{title}</Radix.Title>
              <IconButton icon={X} label="Close" onClick={onClose} />
            </header>
          )}
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A dialog's buttons, and the error from the last attempt. They stay in view while the rest scrolls. */
export function DialogFoot({ failure, children }: { failure?: ReactNode; children: ReactNode }) {
  return (
    <div className="dialog-foot">
      {failure}
      <div className="row">{children}</div>
    </div>
  );
}
