// The little that we use of Monaco's TypeScript worker, which ships no types. Monaco's version is pinned for this.
declare module "monaco-editor/languages/features/typescript/lib/typescriptServices" {
  export interface Node {
    name?: Node
    text?: string
    flags: number
    declarationList?: Node
    declarations?: Node[]
    elements?: Node[]
    members?: Node[]
    type?: Node
  }
  export const typescript: {
    createSourceFile(name: string, text: string, target: number): { statements: Node[] }
    NodeFlags: { Const: number }
    ScriptTarget: { Latest: number }
  }
}

declare module "monaco-editor/languages/features/typescript/tsWorker" {
  export interface Diagnostic {
    start?: number
    length?: number
  }
  export interface WorkerContext {
    getMirrorModels(): { uri: { toString(): string } }[]
  }
  export class TypeScriptWorker {
    constructor(context: WorkerContext, settings: object)
    getCompilationSettings(): object
    getExtraLibs(): Record<string, { content: string } | undefined>
    getScriptFileNames(): string[]
    getScriptVersion(file: string): string
    _getScriptText(file: string): string | undefined
    getSyntacticDiagnostics(file: string): Promise<Diagnostic[]>
    getSemanticDiagnostics(file: string): Promise<Diagnostic[]>
  }
}

declare module "monaco-editor/internal/common/initialize" {
  import type { WorkerContext } from "monaco-editor/languages/features/typescript/tsWorker"
  export function initialize(create: (context: WorkerContext, settings: object) => object): void
}

declare module "virtual:declarations" {
  /** The declaration files of the cells' API and of Zod, by their path in the project. */
  export const DECLARATIONS: Record<string, string>
}
