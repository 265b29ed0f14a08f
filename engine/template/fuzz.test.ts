import fc from "fast-check"
import { expect, test } from "vitest"
import { start } from "../index.ts"
import { mutatedText, unlessRefused } from "../testing/mutations.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { problemsOf, suggest } from "./assist.ts"
import { inputsOf } from "./index.ts"

const TEMPLATES = [
  `{{#system~}} Be brief. {{~/system}}{{#user}}{{text}}{{/user}}{{#assistant}}{{gen "a" stop="." max_tokens=3}}{{/assistant}}`,
  `{{#each list item_name="it"}}{{@index}}: {{it}}{{#unless @last}}, {{/unless}}{{#if it == 2}}{{break}}{{/if}}{{/each}}`,
  `{{#select "s"}}yes{{or}}no{{/select}} {{select "t" options=words logprobs="p"}} {{p[t]}} {{gen "n" pattern="\\d{2}" n=2}}`,
  `{{#geneach "g" num_iterations=2 join=", "}}{{gen "this.a" max_tokens=2 temperature=0.5}}{{/geneach}}{{g[-1].a}}`,
  `{{#block "b" hidden=True}}{{>part x=(add 1 2)}}{{/block}}{{set "v" {"k": [1.5, None]} }}{{parse "{{v.k}}"}}{{await "text"}}`,
  `{{#if not map.a in list and len(text) >= 2}}{{(strip text) + "x"}}{{elif range(3)}}{{list[0] * -2 % 3}}{{else}}\\{{{{/if}}{{!-- a --}}`,
]
const SYNTAX =
  "{{ }} {{~ ~}} {{# {{/ {{> ( ) [ ] { } , : . = ' + - * / < @index @key this None True list map text words part range len add set gen each in not".split(
    " ",
  )

const tokenizer = toyTokenizer()
const variables = () => ({ text: " a ", list: [1, 2, 3], words: ["up", "on"], map: { a: 1 }, part: "<{{x}}>" })
const run = (source: string) =>
  start(scripted(tokenizer, (text) => "ab."[text.length % 3], 300)).template(source, variables())

test.each(TEMPLATES)("the sample %# runs", async (source) => expect((await run(source)).text).not.toBe(""))

test("any template runs or is refused with a plain error, and leaves the prototypes alone", async () => {
  const pieces = [...SYNTAX, ...SYNTAX.map((piece) => ` ${piece} `)]
  const law = fc.asyncProperty(mutatedText(TEMPLATES, pieces), fc.nat(), async (source, offset) => {
    problemsOf(source, new Set())
    suggest(source, offset % (source.length + 1), [])
    await unlessRefused(() => inputsOf(source))
    await unlessRefused(() => run(source))
    expect([Object.keys(Object.prototype), Object.keys(Array.prototype)]).toEqual([[], []])
  })
  await fc.assert(law)
})
