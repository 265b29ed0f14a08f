// Real servers on loopback, with the test model. Each is fetched from conda-forge on first use.
import { execFileSync, spawn } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { llamaProgram, testGguf } from "../../models/testing/gguf.ts"
import { condaEnvironment } from "../../testing/conda.ts"
import { listenOnLoopback } from "../../testing/loopback.ts"

export async function startLlamaServer(key: string, { model = "", threads = 1, more = [] as string[] } = {}) {
  const { port, url } = await freeAddress()
  const options = `--host 127.0.0.1 --port ${port} --ctx-size 2048 --threads ${threads} --parallel 1 --alias test-model --api-key ${key}`
  const args = ["--model", model || (await testGguf()), ...options.split(" "), ...more]
  const server = await startProgram(llamaProgram("llama-server"), args, `${url}/health`)
  return { url, pid: server.pid, stop: () => server.kill("SIGKILL") }
}

/** `modelfiles` gives each model's name, and the lines that its Modelfile has after the test model's. */
export async function startOllama(modelfiles: Record<string, string>): Promise<{ url: string; stop(): void }> {
  const program = join(condaEnvironment("ollama-0.24.0", ["ollama=0.24.0=cpu*"]), "bin", "ollama")
  const model = await testGguf()
  const { url } = await freeAddress()
  const home = mkdtempSync(join(tmpdir(), "espalier-ollama-"))
  const env = { HOME: home, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: "1", OLLAMA_CONTEXT_LENGTH: "512" }
  const server = await startProgram(program, ["serve"], url, env)
  for (const [name, lines] of Object.entries(modelfiles)) {
    writeFileSync(join(home, "Modelfile"), `FROM ${model}\nPARAMETER num_thread 1\n${lines}`)
    execFileSync(program, ["create", name], { cwd: home, env, stdio: "pipe" })
  }
  function stop(): void {
    server.kill()
    rmSync(home, { recursive: true })
  }
  return { url, stop }
}

async function freeAddress() {
  const { port, url, close } = await listenOnLoopback()
  await close()
  return { port, url }
}

async function startProgram(program: string, args: string[], readyUrl: string, env = process.env) {
  const server = spawn(program, args, { env })
  let log = ""
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (log = (log + chunk).slice(-4000)))
  while (!(await fetch(readyUrl).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`${program} did not start:\n${log}`)
    await new Promise((resolve) => setTimeout(resolve, 100))
  }
  return server
}
