// Modules that are files of the notebook. They are compiled and run where the cells are, since a sandbox can fetch none.
import { transform } from "sucrase"
import * as zod from "zod"
import { EspalierError } from "../errors.ts"
import { readJson } from "../files/json.ts"
import { LIBRARY } from "./api.ts"
import { CellSyntaxError, compileModule, IMPORT, isBuiltIn } from "./compile.ts"

export type Exports = Record<string, unknown>
export type ImportModule = (specifier: string) => Promise<Exports>

interface Module {
  name: string
  source: string
  /** CommonJS, whose `require` is called only with the keys of `imports`. */
  code: string
  /** Each specifier with its file's name. A built-in module has none. */
  imports: Map<string, string | undefined>
  /** The specifiers that its `import(…)` calls have found. */
  dynamicImports: Set<string>
}

interface Instance {
  exports: Exports
  ready?: Promise<void>
  /** The import that it is waiting for. */
  awaited?: Instance
}

/** A module runs once, and cells share it, until one of the files changes. */
export class FileModules {
  readonly #readText: (name: string) => Promise<string>
  readonly #console: object
  readonly #modules = new Map<string, Module>()
  readonly #instances = new Map<string, Instance>()

  constructor(readText: (name: string) => Promise<string>, console: object) {
    this.#readText = readText
    this.#console = console
  }

  /** Reads every file that the module needs, each time, so that the run's record has them all. */
  async import(specifier: string, importer = ""): Promise<Exports> {
    const name = await this.#read(specifier, importer, new Set())
    this.#modules.get(importer)?.dynamicImports.add(specifier)
    if (name === undefined) return builtIn(specifier)
    const { ready, exports } = this.#instanceOf(name)
    await ready
    return exports
  }

  async #read(specifier: string, importer: string, seen: Set<string>): Promise<string | undefined> {
    if (isBuiltIn(specifier)) return undefined
    const [name, source] = await this.#find(pathOf(specifier, importer))
    if (seen.has(name)) return name
    seen.add(name)
    let module = this.#modules.get(name)
    if (module?.source !== source) {
      if (module) this.#instances.clear()
      this.#modules.set(name, (module = compile(name, source)))
    }
    for (const each of module.imports.keys()) module.imports.set(each, await this.#read(each, name, seen))
    for (const each of module.dynamicImports) await this.#read(each, name, seen)
    return name
  }

  /** As in TypeScript, the extension may be left out, or be that of the compiled file. */
  async #find(path: string): Promise<[name: string, source: string]> {
    const hasExtension = /\.(m?[jt]s|json)$/.test(path)
    const names = hasExtension ? [path, path.replace(/js$/, "ts")] : [`${path}.ts`, `${path}.js`]
    let failure: unknown
    for (const name of new Set(names)) {
      try {
        return [name, await this.#readText(name)]
      } catch (error) {
        failure ??= error
      }
    }
    throw failure
  }

  #instanceOf(name: string): Instance {
    const known = this.#instances.get(name)
    if (known) return known
    const instance: Instance = { exports: markedAsModule({}) }
    this.#instances.set(name, instance)
    instance.ready = this.#run(this.#modules.get(name)!, instance).catch((error: unknown) => {
      this.#instances.delete(name)
      throw error
    })
    return instance
  }

  async #run({ name, source, code, imports }: Module, instance: Instance): Promise<void> {
    if (name.endsWith(".json")) return void (instance.exports.default = readJson(name, source))
    // Whoever imports this module first notes that it waits, so that a cycle shows.
    await Promise.resolve()
    const imported = new Map<string, Exports>()
    for (const [specifier, file] of imports) {
      const other = file === undefined ? { exports: builtIn(specifier) } : this.#instanceOf(file)
      imported.set(specifier, other.exports)
      if (!waitsFor(other, instance)) await (instance.awaited = other as Instance).ready
    }
    instance.awaited = undefined
    const wrapped = `async (exports, require, console, ${IMPORT}) => {${code}\n}\n//# sourceURL=${encodeURI(name)}`
    // oxlint-disable-next-line no-eval -- running the module is the point; an indirect eval sees only globals
    const run = (0, eval)(wrapped) as (...context: unknown[]) => Promise<void>
    const require = (specifier: string): Exports => imported.get(specifier) ?? refuse(specifier)
    await run(instance.exports, require, this.#console, (specifier: string) => this.import(String(specifier), name))
  }
}

function compile(name: string, source: string): Module {
  const empty: Module = { name, source, code: "", imports: new Map(), dynamicImports: new Set() }
  if (name.endsWith(".json")) return empty
  try {
    const { body, specifiers } = compileModule(source)
    const { code } = transform(body, { transforms: ["imports"], disableESTransforms: true })
    return { ...empty, code, imports: new Map(specifiers.map((specifier) => [specifier, undefined])) }
  } catch (cause) {
    if (!(cause instanceof CellSyntaxError)) throw cause
    throw new SyntaxError(`${name}, line ${cause.position.line}: ${cause.message}`, { cause })
  }
}

function waitsFor(first: Instance, last: Instance): boolean {
  let instance: Instance | undefined = first
  while (instance && instance !== last) instance = instance.awaited
  return instance === last
}

/** A name with slashes is a file in a folder. */
function pathOf(specifier: string, importer: string): string {
  if (!/^\.\.?\//.test(specifier)) refuse(specifier)
  const parts = importer.split("/").slice(0, -1)
  for (const part of specifier.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop()
    else if (part !== ".") parts.push(part)
  }
  return parts.join("/")
}

function builtIn(specifier: string): Exports {
  return markedAsModule(specifier === "zod" ? { ...zod } : { ...LIBRARY })
}

/** Tells compiled imports that `default` is an export, and not the whole object. */
function markedAsModule(exports: Exports): Exports {
  return Object.defineProperty(exports, "__esModule", { value: true })
}

function refuse(specifier: string): never {
  const rule = 'Here a cell can import "espalier", "zod" and attached files, as in "./helpers.ts".'
  throw new EspalierError(
    "unsupported",
    `Cannot import ${JSON.stringify(specifier)}. ${rule} Packages need a terminal.`,
  )
}
