import { useMemo, type ReactNode } from "react"
import { countsOf, type CellRun } from "../../../engine/run/index.ts"
import { Button } from "../../ui/button.tsx"
import { formatMs } from "../../ui/format.ts"
import { Menu, type MenuItem } from "../../ui/menu.tsx"
import { Legend } from "../transcript/legend.tsx"
import type { Colouring, View } from "../transcript/view.ts"

const DRAWERS = { details: "Details", samples: "Run N times", changes: "Changes" }
const COLOURINGS: Colouring[] = ["origin", "probability", "entropy", "time"]

export type Drawer = keyof typeof DRAWERS

interface RunBarProps {
  run: CellRun
  view: View
  onView: (view: View) => void
  drawer?: Drawer
  /** Without it there are no drawers. */
  onDrawer?: (drawer: Drawer | undefined) => void
}

/** The line under a run: the legend with its counts, and the ways to look closer. */
export function RunBar({ run, view, onView, drawer, onDrawer }: RunBarProps): ReactNode {
  const running = run.status === "running"
  const counts = useMemo(() => (running || run.nodes.length === 0 ? undefined : countsOf(run)), [run, running])
  const choice = (label: string, on: boolean, change: Partial<View>): MenuItem => ({
    label,
    checked: on,
    onSelect: () => onView({ ...view, ...change }),
  })

  return (
    <div className="output-footer">
      <Legend view={view} counts={counts} />
      {run.recorded ? (
        <span className="badge">
          Recording{run.model && ` of ${run.model.split("/").at(-1)}`}, seed {run.seed}
        </span>
      ) : (
        run.ms !== undefined && <span className="output-time">{formatMs(run.ms)}</span>
      )}
      <div className="output-tools">
        <Menu
          label="View"
          variant="quiet"
          size="small"
          items={[
            ...COLOURINGS.map((colouring) =>
              choice(`Colour by ${colouring}`, view.colouring === colouring, { colouring }),
            ),
            "separator",
            choice("Token boundaries and white space", view.boundaries, { boundaries: !view.boundaries }),
            choice("Raw prompt", view.raw, { raw: !view.raw, boundaries: !view.raw }),
          ]}
        >
          View
        </Menu>
        {onDrawer &&
          (Object.keys(DRAWERS) as Drawer[]).map((name) => (
            <Button
              key={name}
              variant="quiet"
              size="small"
              disabled={running}
              aria-expanded={drawer === name && !running}
              onClick={() => onDrawer(drawer === name ? undefined : name)}
            >
              {DRAWERS[name]}
            </Button>
          ))}
      </div>
    </div>
  )
}
