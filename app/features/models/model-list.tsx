import type { ReactNode } from "react"
import {
  buildOf,
  CPU_MODELS,
  OTHER_GPU_MODELS,
  RECOMMENDED_GPU_MODELS,
  type GpuModel,
} from "../../../engine/models/index.ts"
import type { GpuSupport } from "../../stores/models/gpu-support.ts"
import { gpuObstacle, usesF16 } from "../../stores/models/selection.ts"
import type { ModelChoice } from "../../stores/models/settings.ts"
import { chooseModel, useModels } from "../../stores/models/store.ts"
import { formatBytes } from "../../ui/format.ts"

interface RowProps {
  choice: ModelChoice
  title: string
  note?: string
  downloadBytes?: number
  memoryBytes?: number
}

/** The short lists, that of the better back end first. */
export function ModelList({ gpu }: { gpu: GpuSupport }): ReactNode {
  const settings = useModels((state) => state.settings)
  const obstacle = gpuObstacle(gpu)
  const gpuRows = (models: readonly GpuModel[]): ReactNode =>
    models.map((model) => {
      const build = buildOf(model, usesF16({ settings, gpu }))
      const choice: ModelChoice = { kind: "webllm", name: model.name }
      return build && <Row key={model.name} {...model} {...build} title={model.name} choice={choice} />
    })

  const onGpu = (
    <Group key="GPU" title="On the GPU" memory={gpu.obstacle ? undefined : "GPU memory"}>
      {obstacle && <p className="muted">{obstacle}.</p>}
      {!gpu.obstacle && (
        <>
          {gpuRows(RECOMMENDED_GPU_MODELS)}
          <details>
            <summary>WebLLM's other models</summary>
            {gpuRows(OTHER_GPU_MODELS)}
          </details>
        </>
      )}
    </Group>
  )
  const onCpu = (
    <Group key="CPU" title="On the CPU" memory="Memory">
      {CPU_MODELS.map((model) => (
        <Row key={model.id} {...model} title={model.name} choice={{ kind: "cpu", name: model.id }} />
      ))}
    </Group>
  )
  return obstacle ? [onCpu, onGpu] : [onGpu, onCpu]
}

/** Without `memory` it has no rows, and so no columns. */
function Group({ title, memory, children }: { title: string; memory?: string; children: ReactNode }): ReactNode {
  return (
    <section className="model-group" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {memory && <span aria-hidden>Download</span>}
        {memory && <span aria-hidden>{memory}</span>}
      </header>
      {children}
    </section>
  )
}

/** A button, not a radio: arrow keys would choose each model on the way, and so unload the one in use. */
function Row({ choice, title, note, downloadBytes, memoryBytes }: RowProps): ReactNode {
  const chosen = useModels(({ selection }) => selection?.name === choice.name)
  return (
    <button type="button" className="model-row" aria-pressed={chosen} onClick={() => chooseModel(choice)}>
      <span>{title}</span>
      <Size label="Download" bytes={downloadBytes} />
      <Size label="Memory" bytes={memoryBytes} />
      {note && <small className="muted">{note}</small>}
    </button>
  )
}

function Size({ label, bytes }: { label: string; bytes?: number }): ReactNode {
  return (
    <span>
      {bytes && (
        <>
          <span className="visually-hidden">{label} </span>
          {formatBytes(bytes)}
        </>
      )}
    </span>
  )
}
