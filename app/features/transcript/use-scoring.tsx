import { useEffect, useRef, useState, type ReactNode } from "react"
import { messageOf, type CellRun, type OptionScorer } from "../../../engine/run/index.ts"
import { currentSelection } from "../../stores/models/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { otherModel, type Obstacle } from "./other-model.ts"

export interface ScoringTask {
  /** Takes the place of any work under way. `model` is that of the append, where it is not the notebook's own. */
  start: (model: string | undefined, work: (score: OptionScorer) => Promise<void>) => void
  stop: () => void
  isRunning: boolean
  /** Says why the last work failed or could not start. */
  problem: ReactNode
}

/** Asks the model that made a run about the run's text. The work stops when the component goes. */
export function useScoring(run: CellRun): ScoringTask {
  const [status, setStatus] = useState<{ isRunning?: true; obstacle?: Obstacle; retry?: () => void }>({})
  const current = useRef<AbortController>(undefined)
  useEffect(() => () => current.current?.abort(), [])

  function stop(): void {
    current.current?.abort()
    setStatus({})
  }

  const start: ScoringTask["start"] = (model, work) => {
    current.current?.abort()
    const { signal } = (current.current = new AbortController())
    async function attempt(): Promise<Obstacle | undefined> {
      await currentSelection()
      const obstacle = model === undefined ? otherModel(run, "score") : undefined
      if (!obstacle) await work(await workspace.scorer(model, signal))
      return obstacle
    }
    setStatus({ isRunning: true })
    void attempt()
      .catch((error: unknown) => ({ message: messageOf(error) }))
      .then((obstacle) => signal.aborted || setStatus({ obstacle, retry: () => start(model, work) }))
  }

  const { isRunning = false, obstacle, retry } = status
  const remedy = obstacle?.remedy
  const action = remedy && (
    <Button size="small" onClick={() => void remedy.apply().then(retry)}>
      {remedy.label}
    </Button>
  )
  const problem = obstacle && (
    <Alert tone="warning" actions={action}>
      {obstacle.message}
    </Alert>
  )
  return { start, stop, isRunning, problem }
}
