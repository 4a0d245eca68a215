import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "./Button";
import { firstClickOnly } from "./firstClickOnly";

interface Props {
  title: string;
  /** Leaves the heading to screen readers. */
  bare?: boolean;
  onClose(): void;
  children: ReactNode;
}

const doubleClickTime = 500;

export function Dialog({ title, bare, onClose, children }: Props) {
  const [opener] = useState(document.activeElement);
  const giveFocusBack = (event: Event) => {
    event.preventDefault();
    // What the dialog did may have moved the focus on purpose.
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
  };
  const [openedAt] = useState(() => performance.now());
  const outlastDoubleClick = (event: Event) => event.timeStamp - openedAt < doubleClickTime && event.preventDefault();
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop" />
        <Radix.Content
          className="dialog"
          aria-describedby={undefined}
          onCloseAutoFocus={giveFocusBack}
          onClickCapture={firstClickOnly}
          onPointerDownOutside={outlastDoubleClick}
        >
          {bare ? (
            <Radix.Title className="unseen-text">{title}</Radix.Title>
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
