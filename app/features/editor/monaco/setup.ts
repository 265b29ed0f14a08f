// Importing this sets Monaco up for cells.
import "monaco-editor/features/register.all"
import { editor, KeyCode, KeyMod, languages } from "monaco-editor/editor"
import { highlightLine, type Syntax } from "../highlight.ts"
import { LANGUAGES } from "../languages/index.ts"
import { followTheme } from "./theme.ts"

self.MonacoEnvironment = {
  getWorker: (_, label) =>
    label === "typescript"
      ? new Worker(new URL("../types/worker/type-worker.ts", import.meta.url), { type: "module" })
      : new Worker(new URL("./editor-worker.ts", import.meta.url), { type: "module" }),
}

const tokens = getComputedStyle(document.documentElement)

/** The same as the plain field's in editor.css. */
const METRICS: editor.IStandaloneEditorConstructionOptions = {
  fontFamily: tokens.getPropertyValue("--font-mono"),
  fontSize: parseFloat(tokens.getPropertyValue("--text-code")),
  lineHeight: parseFloat(tokens.getPropertyValue("--leading-code")),
  padding: { top: 10, bottom: 10 },
  lineNumbersMinChars: 3,
  lineDecorationsWidth: 12,
  wordWrap: "on",
  wrappingIndent: "none",
}

/** Completion lists and hover boxes hang from the body, so that no cell clips them. */
const overflowWidgetsDomNode = document.body.appendChild(document.createElement("div"))
overflowWidgetsDomNode.className = "monaco-editor monaco-overflow"

export const EDITOR_OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  ...METRICS,
  overflowWidgetsDomNode,
  fixedOverflowWidgets: true,
  // A cell is entered with Enter and left with Escape, so Tab is free to indent.
  tabIndex: -1,
  automaticLayout: true,
  scrollBeyondLastLine: false,
  scrollbar: { alwaysConsumeMouseWheel: false, horizontal: "hidden", verticalScrollbarSize: 0, useShadows: false },
  minimap: { enabled: false },
  overviewRulerLanes: 0,
  overviewRulerBorder: false,
  folding: false,
  guides: { indentation: false },
  matchBrackets: "near",
  renderLineHighlight: "none",
  renderValidationDecorations: "on",
  acceptSuggestionOnEnter: "smart",
  acceptSuggestionOnCommitCharacter: false,
  wordBasedSuggestions: "off",
  occurrencesHighlight: "off",
  stickyScroll: { enabled: false },
  lightbulb: { enabled: editor.ShowLightbulbIconMode.Off },
  unicodeHighlight: { ambiguousCharacters: false },
  unusualLineTerminators: "off",
  codeLens: false,
  colorDecorators: false,
  links: false,
  // A dropped file opens as a notebook.
  dropIntoEditor: { enabled: false },
}

// Finding in the page and going to the address bar stay the browser's.
editor.addKeybindingRules([
  { keybinding: KeyMod.CtrlCmd | KeyCode.KeyF, command: "-actions.find" },
  { keybinding: KeyMod.CtrlCmd | KeyCode.KeyL, command: "-expandLineSelection" },
])

for (const { id, syntax } of Object.values(LANGUAGES)) {
  languages.register({ id })
  languages.setTokensProvider(id, tokensProvider(syntax))
}
followTheme()
document.fonts.addEventListener("loadingdone", () => editor.remeasureFonts())

function tokensProvider(syntax: Syntax): languages.TokensProvider {
  return {
    getInitialState: () => stateOf([]),
    tokenize(line, state) {
      const modes = [...(state as ModeState).modes]
      let end = 0
      const tokens = highlightLine(line, syntax, modes).map(({ text, style }) => {
        end += text.length
        return { startIndex: end - text.length, scopes: style }
      })
      return { tokens, endState: stateOf(modes) }
    },
  }
}

interface ModeState extends languages.IState {
  modes: readonly string[]
}

function stateOf(modes: readonly string[]): ModeState {
  return { modes, clone: () => stateOf(modes), equals: (other) => (other as ModeState).modes.join() === modes.join() }
}
