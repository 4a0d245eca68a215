import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = ComponentProps<"button"> & { variant?: "primary" | "needed" | "danger" | "quiet"; small?: boolean };

export function Button({ variant, small, className, ...rest }: Props) {
  const classes = ["button", variant, small && "small", className].filter(Boolean).join(" ");
  return <button type="button" className={classes} {...rest} />;
}

export function IconButton({
  icon: Icon,
  label,
  className = "",
  ...rest
}: Props & { icon: LucideIcon; label: string }) {
  return (
    <Button variant="quiet" className={`icon ${className}`} aria-label={label} title={label} {...rest}>
      <Icon size={rest.small ? 14 : 16} />
    </Button>
  );
}
