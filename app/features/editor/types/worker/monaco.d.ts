// The little that we use of Monaco's TypeScript worker, which ships no types. Monaco's version is pinned for this.
declare module "monaco-editor/languages/features/typescript/lib/typescriptServices" {
  export interface Node {
    name?: Node
    text?: string
    kind: number
    flags: number
    modifiers?: Node[]
    declarationList?: Node
    declarations?: Node[]
    elements?: Node[]
    members?: Node[]
    type?: Node
    statements?: Node[]
    importClause?: Node
    namedBindings?: Node
    expression?: Node
    arguments?: Node[]
    left?: Node
    operatorToken?: Node
    right?: Node
    end: number
    getStart(): number
    getWidth(): number
    getText(): string
    forEachChild(visit: (child: Node) => void): void
  }
  export interface Type {
    symbol?: { name: string }
    getProperty(name: string): object | undefined
  }
  export interface TypeChecker {
    getTypeAtLocation(node: Node): Type
    getApparentType(type: Type): Type
    getAwaitedType(type: Type): Type | undefined
    getPropertyOfType(type: Type, name: string): object | undefined
  }
  export interface Program {
    getSourceFile(name: string): Node
    getTypeChecker(): TypeChecker
  }
  type Expression = "Binary" | "Call" | "ElementAccess" | "PropertyAccess"
  type Kind = `${Expression}Expression` | "ExpressionStatement" | "ForInStatement" | "SpreadAssignment" | "TemplateSpan"
  export const typescript: Record<`is${Kind}`, (node: Node) => boolean> & {
    createSourceFile(name: string, text: string, target: number): { statements: Node[] }
    SyntaxKind: { ExportKeyword: number }
    NodeFlags: { Const: number }
    ScriptTarget: { Latest: number }
  }
}

declare module "monaco-editor/languages/features/typescript/tsWorker" {
  import type { Program } from "monaco-editor/languages/features/typescript/lib/typescriptServices"
  export interface Diagnostic {
    start?: number
    length?: number
    code: number
    category: number
    messageText: unknown
  }
  export interface WorkerContext {
    getMirrorModels(): { uri: { toString(): string } }[]
  }
  export class TypeScriptWorker {
    constructor(context: WorkerContext, settings: object)
    getCompilationSettings(): object
    getExtraLibs(): Record<string, { content: string } | undefined>
    getLanguageService(): { getProgram(): Program }
    getScriptKind(file: string): number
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
