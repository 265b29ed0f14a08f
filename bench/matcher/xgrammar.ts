import { copyFileSync, mkdtempSync, rmSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type * as XGrammar from "@mlc-ai/web-xgrammar"
import type { Tokenizer } from "../../engine/models/tokenizer.ts"
import { chunksOf, type Engine, type MatchTask } from "./engine.ts"

export async function loadXGrammar(): Promise<(tokenizer: Tokenizer) => Promise<Engine>> {
  const xgrammar = load()
  // The first call starts the WebAssembly.
  await xgrammar.Grammar.builtinJSONGrammar()
  return async (tokenizer) => {
    const vocabulary = Array.from({ length: tokenizer.size }, (_, id) => byteLevel(tokenizer.bytes(id)))
    const ends = [...tokenizer.endTokens]
    const info = await xgrammar.TokenizerInfo.createTokenizerInfo(vocabulary, "byte_level", false, tokenizer.size, ends)
    const compiler = await xgrammar.GrammarCompiler.createGrammarCompiler(info, false)
    return {
      name: "XGrammar",
      prepare(task) {
        const compile = compilerOf(task, compiler)
        return async () => {
          const grammar = await compile()
          const matcher = await xgrammar.GrammarMatcher.createGrammarMatcher(grammar)
          return {
            start() {
              matcher.reset()
              return { mask: () => matcher.getNextTokenBitmask(), consume: (id) => matcher.acceptToken(id) }
            },
            free() {
              matcher.dispose()
              grammar.dispose()
            },
          }
        }
      },
    }
  }
}

function compilerOf(task: MatchTask, compiler: XGrammar.GrammarCompiler): () => Promise<XGrammar.CompiledGrammar> {
  const tag = (format: object) => () =>
    compiler.compileStructuralTag(JSON.stringify({ type: "structural_tag", format }))
  const ebnf = (rules: string[]) => () => compiler.compileGrammar(rules.join("\n"))
  switch (task.kind) {
    case "json":
      return () => compiler.compileJSONSchema(task.schema, true, undefined, undefined, false)
    case "select":
      return ebnf([`root ::= ${task.options.map((option) => JSON.stringify(option)).join(" | ")}`])
    case "substring": {
      // A rule for each chunk, which the next may follow.
      const chunks = chunksOf(task.text)
      const rules = chunks.map(
        (chunk, at) => `r${at} ::= ${JSON.stringify(chunk)} ${at + 1 < chunks.length ? `r${at + 1}?` : ""}`,
      )
      return ebnf([`root ::= ${chunks.map((_, at) => `r${at}`).join(" | ")}`, ...rules])
    }
    case "regex":
      return tag({ type: "regex", pattern: task.source })
    case "gbnf":
      return ebnf([task.source])
    case "lark":
      throw new Error("XGrammar does not read Lark.")
    case "stop":
      return tag({ type: "tag", begin: "", content: { type: "any_text" }, end: task.stop })
  }
}

/** The package is CommonJS but says that it is a module, so Node loads only a copy. */
function load(): typeof XGrammar {
  const require = createRequire(import.meta.url)
  const folder = mkdtempSync(join(tmpdir(), "espalier-bench-"))
  try {
    copyFileSync(require.resolve("@mlc-ai/web-xgrammar"), join(folder, "xgrammar.cjs"))
    return require(join(folder, "xgrammar.cjs")) as typeof XGrammar
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const BYTE_LETTERS: string[] = []
for (let byte = 0, spare = 256; byte < 256; byte++) {
  const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173)
  BYTE_LETTERS.push(String.fromCharCode(printable ? byte : spare++))
}

/** GPT-2's spelling of bytes as letters. */
function byteLevel(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => BYTE_LETTERS[byte]).join("")
}
