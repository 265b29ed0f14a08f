import type { Language } from "./language.ts"

export const handlebars: Language = {
  id: "handlebars",
  extension: "hbs",
  label: "Handlebars",
  placeholder: 'Write a template here, such as: The sky is {{gen "colour" stop="."}}',
  syntax: {
    root: [
      [/\\\{\{/y, "plain"],
      [/\{\{~?!--/y, "comment", "longComment"],
      [/\{\{~?!/y, "comment", "comment"],
      [/\{\{+~?[#/>]?\s*[\w.@-]*/y, "keyword", "tag"],
      [/[^{\\]+/y, "plain"],
    ],
    tag: [
      [/~?\}\}/y, "keyword", "pop"],
      [/"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/y, "string"],
      [/(?:[Tt]rue|[Ff]alse|None|null)\b|-?\d[\d.]*/y, "number"],
      [/\w+/y, "plain"],
    ],
    comment: [
      [/\}\}/y, "comment", "pop"],
      [/./y, "comment"],
    ],
    longComment: [
      [/--~?\}\}/y, "comment", "pop"],
      [/./y, "comment"],
    ],
  },
}
