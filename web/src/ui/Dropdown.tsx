import * as Radix from "@radix-ui/react-dropdown-menu";
import { Check } from "lucide-react";
import type { ReactElement } from "react";

export interface MenuItem {
  label: string;
  danger?: boolean;
  current?: boolean;
  run(): void;
}

/** Keeps the focus in a field if the chosen item moved it there. Radix would return it to the menu's button. */
function keepMovedFocus(event: Event) {
  if (document.activeElement?.matches("textarea, input")) event.preventDefault();
}

export default function Dropdown({ items, children }: { items: MenuItem[]; children: ReactElement }) {
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{children}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content className="menu" align="end" sideOffset={4} onCloseAutoFocus={keepMovedFocus}>
          {items.map((item) => (
            <Radix.Item
              key={item.label}
              className={item.danger ? "menu-item bad" : "menu-item"}
              aria-current={item.current}
              onSelect={item.run}
            >
              <span className="grow">{item.label}</span>
              {item.current && <Check size={14} />}
            </Radix.Item>
          ))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
