import { Ellipsis, type LucideIcon } from "lucide-react";
import { lazy, Suspense } from "react";
import { IconButton } from "./Button";
import type { MenuItem } from "./Dropdown";

export type { MenuItem };

// The code that positions popups is large, so it is loaded after the first paint.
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
