import { abilitiesOf } from "../../../engine/models/index.ts"
import { connect, remoteRunner } from "../../../engine/remote/index.ts"
import type { LoadedModel, RunOptions } from "../../../engine/workspace/index.ts"
import type { ServerAccess } from "./settings.ts"
import type { Loaded } from "./worker/protocol.ts"

/** A model on a server. Its requests are made by the page, so the key never nears the sandbox. `end` stops them all. */
export async function connectModel(
  { url, key, model, budget, serverKind, serverContext }: ServerAccess,
  end: AbortSignal,
): Promise<Omit<LoadedModel, "name"> & { loaded: Loaded }> {
  const server = await connect({ url, key, model, kind: serverKind, contextLength: serverContext }, end)
  const { label, continues } = abilitiesOf(server)
  const limits = continues ? "" : " It cannot continue a half-written turn."
  const until = (options?: RunOptions): RunOptions => ({
    ...options,
    signal: options?.signal ? AbortSignal.any([options.signal, end]) : end,
  })
  return {
    loaded: { contextLength: server.contextLength, detail: `${label} serves it as ${server.model}.${limits}` },
    fingerprint: JSON.stringify([url, server.kind, server.model, server.contextLength]),
    runner() {
      const runner = remoteRunner(server, budget)
      return { ...runner, append: (request, options) => runner.append(request, until(options)) }
    },
  }
}
