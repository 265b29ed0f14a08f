import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { rename } from "node:fs/promises"
import { join } from "node:path"
import { condaEnvironment } from "../../testing/conda.ts"
import { listenOnLoopback } from "../../testing/loopback.ts"
import { testModelFolder } from "../../models/testing/test-model.ts"
import { writeGguf } from "./gguf.ts"

/** A real llama-server on loopback, with the test model. Both are fetched on first use. */
export async function startLlamaServer(key: string): Promise<{ url: string; stop(): void }> {
  const tools = condaEnvironment("llama.cpp-9222", ["llama.cpp=9222=cpu*"])
  const folder = await testModelFolder()
  const model = `${folder}.gguf`
  if (!existsSync(model)) {
    await writeGguf(folder, `${model}.${process.pid}`)
    await rename(`${model}.${process.pid}`, model)
  }

  const { port, url, close: freePort } = await listenOnLoopback()
  await freePort()
  const options = `--host 127.0.0.1 --port ${port} --ctx-size 2048 --threads 1 --parallel 1 --alias test-model --api-key ${key}`
  const server = spawn(join(tools, "bin", "llama-server"), ["--model", model, ...options.split(" ")])
  let log = ""
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (log = (log + chunk).slice(-4000)))
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`llama-server did not start:\n${log}`)
    await new Promise((resolve) => setTimeout(resolve, 100))
  }
  return { url, stop: () => server.kill("SIGKILL") }
}
