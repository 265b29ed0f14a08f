import type { ComponentProps, ReactNode } from "react"
import { Icon, type IconName } from "./icon.tsx"

export interface ButtonProps extends ComponentProps<"button"> {
  /** Outlined by default. A view has one `primary` at most. */
  variant?: "primary" | "quiet" | "danger"
  size?: "small"
  icon?: IconName
}

export function Button({ variant, size, icon, className = "", children, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${className}`} data-variant={variant} data-size={size} {...rest}>
      {icon && <Icon name={icon} size={size === "small" ? 14 : 16} />}
      {children}
    </button>
  )
}

/** A quiet button that shows only its icon. `label` is its name and its tooltip. */
export function IconButton({
  label,
  className = "",
  ...rest
}: ButtonProps & { icon: IconName; label: string }): ReactNode {
  return <Button variant="quiet" className={`icon-button ${className}`} aria-label={label} title={label} {...rest} />
}
