import { useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode, type RefObject } from "react"
import { Button, IconButton, type ButtonProps } from "./button.tsx"
import { Icon, type IconName } from "./icon.tsx"

export interface MenuItem {
  label: string
  icon?: IconName
  /** Shown faintly at the right, such as a shortcut. */
  hint?: string
  disabled?: boolean
  /** Makes it an item that is on or off. */
  checked?: boolean
  onSelect: () => void
}

export type MenuItems = (MenuItem | "separator")[]

interface MenuProps extends ButtonProps {
  label: string
  /** A function is called when the menu opens. */
  items: MenuItems | (() => MenuItems)
}

/** A button that opens a menu. With no children it shows only its icon. */
export function Menu({ label, items, icon, children, ...rest }: MenuProps): ReactNode {
  const trigger = useRef<HTMLButtonElement>(null)
  const [open, setOpen] = useState(false)
  const props: ButtonProps = {
    ref: trigger,
    "aria-haspopup": "menu",
    "aria-expanded": open,
    onClick: () => setOpen(!open),
    ...rest,
  }
  return (
    <>
      {children ? (
        <Button icon={icon} {...props}>
          {children}
        </Button>
      ) : (
        <IconButton {...props} icon={icon ?? "more"} label={label} />
      )}
      {open && (
        <MenuList
          label={label}
          items={typeof items === "function" ? items() : items}
          trigger={trigger}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  )
}

interface MenuListProps {
  label: string
  items: MenuItems
  trigger: RefObject<HTMLButtonElement | null>
  onClose: () => void
}

function MenuList({ label, items, trigger, onClose }: MenuListProps): ReactNode {
  const ref = useRef<HTMLDivElement>(null)

  useLayoutEffect(() => {
    const menu = ref.current!
    menu.showPopover()
    placeBeside(menu, trigger.current!.getBoundingClientRect())
    enabledItems(menu)[0]?.focus()
  }, [trigger])

  function close(): void {
    trigger.current?.focus()
    onClose()
  }

  function onKeyDown(event: KeyboardEvent): void {
    event.stopPropagation()
    if (event.key === "Escape" || event.key === "Tab") {
      event.preventDefault()
      return close()
    }
    const buttons = enabledItems(ref.current!)
    const at = buttons.indexOf(event.target as HTMLElement)
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key]
    if (to === undefined) return
    event.preventDefault()
    buttons.at(to % buttons.length)?.focus()
  }

  return (
    <div
      ref={ref}
      className="menu"
      popover="manual"
      role="menu"
      aria-label={label}
      onKeyDown={onKeyDown}
      // Safari gives a clicked button no focus, which would close the menu before the click.
      onMouseDown={(event) => event.preventDefault()}
      onBlur={({ currentTarget, relatedTarget }) => {
        if (relatedTarget !== trigger.current && !currentTarget.contains(relatedTarget)) onClose()
      }}
    >
      {items.map((item, index) =>
        item === "separator" ? (
          <hr key={index} />
        ) : (
          <button
            key={index}
            type="button"
            role={item.checked === undefined ? "menuitem" : "menuitemcheckbox"}
            aria-checked={item.checked}
            className="menu-item"
            disabled={item.disabled}
            onClick={() => {
              close()
              item.onSelect()
            }}
          >
            {item.checked === undefined ? item.icon && <Icon name={item.icon} /> : <Icon name="check" />}
            {item.label}
            {item.hint && (
              <span className="menu-hint" aria-hidden="true">
                {item.hint}
              </span>
            )}
          </button>
        ),
      )}
    </div>
  )
}

const enabledItems = (menu: HTMLElement): HTMLElement[] => [...menu.querySelectorAll<HTMLElement>("button:enabled")]

const MARGIN = 8

/** Under the trigger and flush with its right edge, as far as the window allows. */
function placeBeside(menu: HTMLElement, trigger: DOMRect): void {
  const top = Math.min(trigger.bottom + 4, innerHeight - menu.offsetHeight - MARGIN)
  menu.style.top = `${Math.max(MARGIN, top)}px`
  menu.style.left = `${Math.max(MARGIN, trigger.right - menu.offsetWidth)}px`
}
