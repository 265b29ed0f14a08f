import { Component, type ReactNode } from "react"
import { messageOf } from "../../engine/run/index.ts"
import { Alert } from "./alert.tsx"

interface BoundaryProps {
  /** The subject of "… could not be shown". */
  what: string
  /** It tries again when this changes. */
  resetKey?: unknown
  children: ReactNode
}

interface BoundaryState {
  failure?: string
  resetKey?: unknown
}

/** Keeps one part's failure to render or to load from taking the notebook with it. */
export class Boundary extends Component<BoundaryProps, BoundaryState> {
  override state: BoundaryState = {}

  static getDerivedStateFromError(error: unknown): BoundaryState {
    return { failure: messageOf(error) }
  }

  static getDerivedStateFromProps({ resetKey }: BoundaryProps, state: BoundaryState): BoundaryState | null {
    return resetKey === state.resetKey ? null : { failure: undefined, resetKey }
  }

  override render(): ReactNode {
    if (this.state.failure === undefined) return this.props.children
    return (
      <Alert tone="danger">
        {this.props.what} could not be shown: {this.state.failure}
      </Alert>
    )
  }
}
