import type { ReactNode } from "react"
import { Button, IconButton, type ButtonProps } from "../../ui/button.tsx"
import type { MenuItem, MenuItems } from "../../ui/menu.tsx"
import { isEnabled, runCommand, type Command } from "./command.ts"
import { display } from "./keys.ts"

/** A command as a button: its icon alone, or with `children` as its label. */
export function CommandButton({
  command,
  children,
  ...rest
}: Omit<ButtonProps, "command"> & { command: Command }): ReactNode {
  const { title, icon = "more", keys } = command
  const props = {
    title: keys ? `${title} (${display(keys[0])})` : title,
    onClick: () => void runCommand(command),
    ...rest,
  }
  if (!children) return <IconButton label={title} {...props} icon={icon} />
  return (
    <Button icon={icon} {...props}>
      {children}
    </Button>
  )
}

/** Groups of commands as a menu, with a rule between groups. */
export function menuOf(groups: Command[][], { icons = false } = {}): MenuItems {
  return groups.flatMap((group): MenuItems => ["separator", ...group.map((each) => itemOf(each, icons))]).slice(1)
}

function itemOf(command: Command, withIcon: boolean): MenuItem {
  return {
    label: command.title,
    icon: withIcon ? command.icon : undefined,
    hint: command.keys && display(command.keys[0]),
    disabled: !isEnabled(command),
    onSelect: () => void runCommand(command),
  }
}
