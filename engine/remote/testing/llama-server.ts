import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { rename } from "node:fs/promises"
import { createServer, type AddressInfo } from "node:net"
import { join } from "node:path"
import { condaEnvironment } from "../../testing/conda.ts"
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

  const port = await freePort()
  const options = `--host 127.0.0.1 --port ${port} --ctx-size 2048 --threads 1 --parallel 1 --alias test-model --api-key ${key}`
  const server = spawn(join(tools, "bin", "llama-server"), ["--model", model, ...options.split(" ")])
  let log = ""
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (log = (log + chunk).slice(-4000)))
  const url = `http://127.0.0.1:${port}`
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`llama-server did not start:\n${log}`)
    await new Promise((resolve) => setTimeout(resolve, 100))
  }
  return { url, stop: () => server.kill("SIGKILL") }
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1")
  await once(probe, "listening")
  const { port } = probe.address() as AddressInfo
  await new Promise((resolve) => probe.close(resolve))
  return port
}
