// Model libraries for WebLLM: TVM's web runtime, compiled once, linked to the hash model or to compiled kernels.
import { readFileSync } from "node:fs"
import { cp, mkdir, readdir, rm, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { built, run, tvmPackages } from "./toolchain.ts"

const HERE = dirname(fileURLToPath(import.meta.url))

export const LIBRARY_FILE = "library.wasm"

/** Unoptimised code compiles sooner, and links to the system libraries that Emscripten's package has ready. */
const COMPILE_FLAGS = ["-std=c++17", "-O0", "-w"]
const LINK_FLAGS = [
  "--no-entry",
  ...["WASM_BIGINT", "STANDALONE_WASM", "ERROR_ON_UNDEFINED_SYMBOLS=0"].map((setting) => `-s${setting}`),
  ...["ALLOW_MEMORY_GROWTH", "INITIAL_MEMORY=160MB", "STACK_SIZE=1MB"].map((setting) => `-s${setting}`),
]

/** Files that the runtime includes, left empty: support.h replaces the headers, and the rest is not needed. */
const BLANKS = [
  ...["io.h", "serializer.h", "cuda/nvtx.h"].map((name) => `include/tvm/support/${name}`),
  ...["base64.h", "bytes_io.h", "utils.h"].map((name) => `src/support/${name}`),
  ...["channel", "endpoint", "event_impl", "local_session", "module", "session"].map(
    (name) => `src/runtime/rpc/rpc_${name}.cc`,
  ),
  "src/runtime/extra/contrib/sort/sort.cc",
  "3rdparty/tvm-ffi/src/ffi/testing/testing.cc",
]

/** The path of a library whose logits are a hash of its context. */
export function hashLibrary(): Promise<string> {
  return link("hash-library", [join(HERE, "hash-library.cc")], sourcesOf("hash-library.cc"))
}

/** The path of a library with the kernels that TVM compiles for this config. compile.py says what it holds. */
export async function compiledLibrary(name: string, config: object): Promise<string> {
  const kernels = await built(
    `${name}-kernels`,
    [config, sourcesOf("compile.py", "transformer.py")],
    async (folder) => {
      const variables = { PYTHONPATH: await tvmPackages(), PYTHONDONTWRITEBYTECODE: "1" }
      await run("python", [join(HERE, "compile.py"), JSON.stringify(config)], folder, variables)
    },
  )
  const objects = (await readdir(kernels)).filter((file) => file.endsWith(".o")).map((file) => join(kernels, file))
  return link(`${name}-library`, objects)
}

async function link(name: string, files: string[], sources: string[] = []): Promise<string> {
  // The runtime comes first, so that it is set up before the model registers with it.
  const command = [await runtimeObject(), ...files, ...LINK_FLAGS, "-o", LIBRARY_FILE]
  return join(await built(name, [command, sources], (folder) => run("em++", command, folder)), LIBRARY_FILE)
}

async function runtimeObject(): Promise<string> {
  const sources = sourcesOf("runtime.cc", "support.h", "hash-model.h", "hash-kernels.h")
  const runtime = await built("runtime", [COMPILE_FLAGS, BLANKS, sources], async (folder) => {
    const root = join(folder, "tvm")
    await copyRuntimeSource(root)
    const includes = [".", "include", "3rdparty/tvm-ffi/include", "3rdparty/tvm-ffi/3rdparty/dlpack/include"]
    const flags = [...COMPILE_FLAGS, ...includes.map((path) => `-I${path}`)]
    await run("em++", ["-c", join(HERE, "runtime.cc"), ...flags, "-o", "../runtime.o"], root)
    await rm(root, { recursive: true })
  })
  return join(runtime, "runtime.o")
}

async function copyRuntimeSource(root: string): Promise<void> {
  const packages = await tvmPackages()
  for (const name of ["src", "include", "web"]) {
    await cp(join(packages, "tvm", name), join(root, name), { recursive: true })
  }
  await cp(join(packages, "tvm_ffi"), join(root, "3rdparty/tvm-ffi"), { recursive: true })
  for (const blank of BLANKS) {
    await mkdir(dirname(join(root, blank)), { recursive: true })
    await writeFile(join(root, blank), "")
  }
  // This file starts with the functions that JavaScript calls, and goes on to remote sessions.
  const support = join(root, "web/emcc/tvmjs_support.cc")
  const source = readFileSync(support, "utf8")
  await writeFile(support, source.slice(0, source.indexOf("namespace tvm {")).replace(/#include ".*rpc.*"/, ""))
}

function sourcesOf(...names: string[]): string[] {
  return names.map((name) => readFileSync(join(HERE, name), "utf8"))
}
