import { Ellipsis, type LucideIcon } from "lucide-react";
import { lazy, Suspense } from "react";
import { IconButton } from "./Button";
import type { MenuItem } from "./Dropdown";

export type { MenuItem };

// Placing a popup takes a lot of code, which the first paint need not wait for.
const Dropdown = lazy(() => import("./Dropdown"));

export function Menu({ label, icon = Ellipsis, items }: { label: string; icon?: LucideIcon; items: MenuItem[] }) {
  return (
    <Suspense fallback={<IconButton icon={icon} label={label} disabled />}>
      <Dropdown items={items}>
        <IconButton icon={icon} label={label} />
      </Dropdown>
    </Suspense>
  );
}
