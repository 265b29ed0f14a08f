import type { Language } from "./language.ts"

export const markdown: Language = {
  id: "markdown",
  extension: "md",
  label: "Markdown",
  placeholder: "Write in Markdown",
  syntax: {
    root: [
      [/^```.*/y, "comment", "fence"],
      [/^#{1,6} .*|^\s*(?:[-*>]|\d+\.) |\*\*/y, "keyword"],
      [/`[^`]+`/y, "string"],
      [/(?<=\])\([^)\s]*\)/y, "comment"],
      [/[\w ]+/y, "plain"],
    ],
    fence: [
      [/^```/y, "comment", "pop"],
      [/.+/y, "string"],
    ],
  },
}
