import type { HighlightRule } from "../highlight.ts"
import type { Language } from "./language.ts"

const KEYWORDS = `as async await break case catch class const continue default delete do else enum export extends
  finally for function if import in instanceof interface let new of return satisfies switch this throw try type typeof
  var void while yield`

const CODE: HighlightRule[] = [
  [/\s+/y, "plain"],
  [/\/\/.*/y, "comment"],
  [/\/\*/y, "comment", "comment"],
  [/"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/y, "string"],
  [/`/y, "string", "template"],
  // A slash opens a regular expression where a value is due.
  [/(?=\/)(?<=(?:^|[(,=:[!&|?{;>]|return)\s*)\/(?:\[(?:[^\]\\]|\\.)*\]|[^/\\[]|\\.)+\/\w*/y, "number"],
  [new RegExp(`(?<!\\.)(?:${KEYWORDS.split(/\s+/).join("|")})(?![\\w$:])`, "y"), "keyword"],
  [/(?:true|false|null|undefined)\b|\d[\w.]*/y, "number"],
  [/[\w$]+/y, "plain"],
  [/\{/y, "plain", "braces"],
]

export const typescript: Language = {
  id: "typescript",
  extension: "ts",
  label: "Code",
  placeholder: "Write code here, such as: await model.user`Say hello.`.assistant`${gen()}`",
  syntax: {
    root: CODE,
    braces: [[/\}/y, "plain", "pop"], ...CODE],
    interpolation: [[/\}/y, "keyword", "pop"], ...CODE],
    template: [
      [/`/y, "string", "pop"],
      [/\$\{/y, "keyword", "interpolation"],
      [/[^`$\\]+|\\.?|\$/y, "string"],
    ],
    comment: [
      [/\*\//y, "comment", "pop"],
      [/[^*]+|\*/y, "comment"],
    ],
  },
}
