import type { ComponentType, ReactNode } from "react"
import { create } from "zustand"
import { Later } from "./later.tsx"

type HostedDialog = ComponentType<{ onClose: () => void }>

const useDialog = create<{ Shown?: HostedDialog }>(() => ({}))

/** Opens a dialog from anywhere, in place of the one that is open. It may be a `lazy` component. */
export function showDialog(Shown: HostedDialog): void {
  useDialog.setState({ Shown })
}

export function closeDialog(): void {
  useDialog.setState({ Shown: undefined })
}

export function DialogHost(): ReactNode {
  const { Shown } = useDialog()
  if (!Shown) return null
  const close = (): void => useDialog.setState((now) => (now.Shown === Shown ? { Shown: undefined } : now))
  return (
    <Later what="The dialog" resetKey={Shown}>
      <Shown onClose={close} />
    </Later>
  )
}
