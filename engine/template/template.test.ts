import { readFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { localRunner } from "../decode/local-runner.ts"
import { regex, select, start } from "../index.ts"
import { parseNotebook, readNotebookFile } from "../notebook/format.ts"
import { runNotebook } from "../workspace/run-notebook.ts"
import { END, scripted, textOfIds, toyTokenizer, wanting } from "../testing/scripted.ts"
import { inputsOf } from "./index.ts"

const tokenizer = toyTokenizer()
/** A model that wants these characters in turn, and `|` for its end token. */
const saying = (text = "") =>
  scripted(
    tokenizer,
    Array.from(text, (character) => (character === "|" ? END : character)),
  )
const run = (source, variables = {}, says = "") => start(saying(says)).template(source, variables)
const render = async (source, variables = {}) => (await run(source, variables)).text

describe("as in Guidance 0.0.64", () => {
  test.each([
    [
      "{{llm.default_system_prompt}}|{{default_system_prompt}}",
      "You are a helpful assistant.|You are a helpful assistant.",
    ],
    ["{{set 'llm' {'default_system_prompt': 'Own.'} }}{{llm.default_system_prompt}}", "Own."],
    ["ab{{len @prefix}}", "ab2"],
    ["{{#geneach 'l' num_iterations=2}}{{@index}}{{/each}}{{#unless 0}}!{{/if}}", "01!"],
    ["{{>p 'a' 'b'}}", "b"],
    [
      "{{x.strip()}}|{{x.upper()}}|{{x.replace('a', 'o')}}|{{x.split()}}|{{x.rstrip('a ')}}",
      'a ba| A BA | o bo |["a","ba"]| a b',
    ],
    [
      "{{'a:b:c'.split(':', 1)}}{{' a b  c '.split(maxsplit=1)}}{{x.split(None)}}{{x.replace('a', 'o', 1)}}",
      '["a","b:c"]["a","b  c "]["a","ba"] o ba ',
    ],
    ["{{#each m.keys()}}{{this}}{{/each}}{{m.get('z', 2)}}{{#if m.items}}!{{/if}}", "k2"],
    ["{{set 'v' (parse '{{m.k}}!')}}<{{v}}>", "<1!>"],
  ])("%s", async (source, text) =>
    expect(await render(source, { x: " a ba ", m: { k: 1 }, p: "{{args[1]}}" })).toBe(text),
  )

  test("the default system prompt is no input, but llm alone is", () => {
    expect([...inputsOf("{{llm.default_system_prompt}}{{q.lower()}}")]).toEqual([["q", "text"]])
    expect([...inputsOf("{{llm}}").keys()]).toEqual(["llm"])
  })

  test("a geneach adds to its list: inside another, after another, and to one that is given", async () => {
    const inner = (name) => `{{#geneach '${name}' num_iterations=2}}{{gen 'this' max_tokens=1}}{{/geneach}}`
    const nested = await run(`{{#geneach 'outer' num_iterations=2}}${inner("l")}{{/geneach}}`, {}, "abcd")
    expect(nested.get("l")).toEqual(Array.from("abcd"))
    const own = await run(`{{#geneach 'outer' num_iterations=2}}${inner("this.l")}{{/geneach}}`, {}, "abcd")
    expect(own.get("outer")).toEqual([{ l: ["a", "b"] }, { l: ["c", "d"] }])
    expect((await run(inner("l") + inner("l"), { l: ["z"] }, "abcd")).get("l")).toEqual(Array.from("zabcd"))
  })

  test("a gen inside an expression prints nothing", async () => {
    const lm = await run("<{{strip (gen 'x' stop='')}}>", {}, " a |")
    expect([lm.text, lm.get("x")]).toEqual(["<a>", " a "])
  })

  test.each([
    ["(?i)ab", "AB"],
    ["a{,2}", "aa"],
    ["\\A[ab]+\\Z", "aaa"],
    ["[{,2}]+", "{,2}"],
  ])("the pattern %s", async (pattern, text) =>
    expect((await run(`{{gen pattern='${pattern}'}}`, {}, text)).text).toBe(text),
  )

  test.each([
    ["repetition_penalty=2", "abaa"],
    ["presence_penalty=1", "abaa"],
    ["frequency_penalty=1", "abab"],
    ["logit_bias={97: -100}", "bbbb"],
    ["temperature=50 do_sample=False", "aaaa"],
  ])("gen takes %s", async (argument, text) => {
    const backend = scripted(tokenizer, () => ({ a: 0.5, b: 0.4 }))
    expect((await start(backend).template(`{{gen ${argument} max_new_tokens=4}}`)).text).toBe(text)
  })
})

describe("text", () => {
  test.each([
    ["a {{x}} <{{y.z}}>", "a <b>&{{y}} <1>"],
    ["a \n {{~x.length~}} \n b", "a9b"],
    ["a{{! c }}b {{~!-- }} --~}} c", "abc"],
    ["\\{{x}} {{{y.z}}}", "{{x}} {1}"],
    ["\uFEFFa\r\n{{y}}\r\n", 'a\n{"z":1}\n'],
    ["{{l[0]}}{{l[-1]}}{{l.1}}{{y['z']}}{{l[y.z]}}", "acb1b"],
    [
      "{{1+2+3}} {{2 + 3 * 4}} {{(2 + 3) * -4}} {{7 - 2 - 1}} {{7 / 2}} {{-7 % 3}} {{'a' + 'b'}}",
      "6 14 -20 4 3.5 2 ab",
    ],
    [
      "{{1 < 2 and not 2 <= 1}} {{[] or 'x'}} {{'b' in l}} {{'z' not in y}} {{None is None}} {{[1] != [1]}}",
      "true x true false true false",
    ],
    [
      "{{add 1 2 -4}} {{subtract '5' 2}} {{multiply 2 3 4}} {{add(1, (len l))}} {{range 1 6 2}} {{strip ' a '}}",
      "-1 3 24 4 [1,3,5] a",
    ],
    [
      "{{equal 1 1 2}} {{notequal 1 2}} {{greater 2 1}} {{less 2 1}} {{contains x 'b'}} {{callable len}}",
      "false true true false true true",
    ],
    ["{{set 'v' 1}}{{set 'w.k' (v + 1) hidden=False}}{{set {'p': 3, q: 4}}}{{w.k}}{{p}}{{q}}", "2234"],
    [
      "{{#if []}}a{{elif 0}}b{{elif x}}c{{else}}d{{/if}}{{#if 1}}e{{elif 1}}f{{/if}}{{#unless y.no}}g{{else}}h{{/unless}}",
      "ceg",
    ],
    ["{{#each l}}{{#if @first}}[{{/if}}{{@index}}{{this}}{{#if @last}}]{{/if}}{{/each}}", "[0a1b2c]"],
    [
      "{{#each y}}{{@key}}={{this}}{{/each}}{{#each l item_name='i' start_index=1}}{{#each l}}{{i}}{{break}}!{{/each}}{{/each}}",
      "z=1bc",
    ],
    ["{{#each l}}{{#block 'b'}}{{#if this == 'b'}}{{break}}{{/if}}{{this}}{{/block}}{{/each}}.", "a."],
    [
      "{{#block 'b' hidden=True}}{{y.z}}!{{/block}}<{{b}}>{{#each l hidden=True parallel=True}}{{this}}{{/each}}",
      "<1!>",
    ],
    ["{{parse '{{y.z}}' name='p'}}{{p}}", "11"],
    ["{{#if 0}}{{missing}}{{/if}}", ""],
  ])("%j", async (source, text) => {
    expect(await render(source, { x: "<b>&{{y}}", y: { z: 1 }, l: ["a", "b", "c"] })).toBe(text)
  })

  test("the caller's functions are helpers, async ones too", async () => {
    const wrap = async (text, { by } = { by: "*" }) => by + text + by
    expect(
      await render("{{wrap 'a'}}{{wrap (wrap 'b') by='_'}}{{now}}{{'c'.toUpperCase()}}", { wrap, now: () => 1 }),
    ).toBe("*a*_*b*_1C")
  })

  test("a partial sees its arguments, then the caller's variables, then its own", async () => {
    const greet = { source: "{{a}}{{b}}{{c}}{{set 'd' 4}}", variables: { a: 0, b: 0, c: 3 } }
    expect(await render("{{>greet a=1}}{{d}}{{> plain}}", { greet, plain: "{{a}}", a: 9, b: 2 })).toBe("12349")
  })

  test("a template goes on from a state, sees its variables, and leaves the caller's alone", async () => {
    const crew = [{ name: "Ida" }]
    const lm = await start(saying("x|"))
      .set("n", 2)
      .add("a")
      .template("{{n}}{{#each crew}}{{gen 'this.job'}}{{/each}}", { crew })
    expect([lm.text, lm.get("crew"), crew]).toEqual(["a2x", [{ name: "Ida", job: "x" }], [{ name: "Ida" }]])
  })
})

describe("roles", () => {
  test("whitespace between them is dropped, and a hidden one is forgotten", async () => {
    const lm = await run(
      `
      {{#system~}} S {{~/system}}
      {{#block hidden=True}}
        {{#user}}secret{{/user}} {{#assistant}}{{gen 'a'}}{{/assistant}}
      {{/block}}
      {{#each [1]}} {{#role 'user'}}{{a}}{{/role}} {{/each}}
      {{#user hidden=True}}secret{{/user}}
      {{#function name='f'}}1{{/function}}
      {{#assistant}}{{gen 'b'}}
{{/assistant}}
      `,
      {},
      "A|B\nC|",
    )
    expect(lm.messages.map(({ role, content }) => `${role} ${content}`)).toEqual([
      "system S",
      "user A",
      "user f: 1",
      "assistant B\nC\n",
    ])
  })
})

describe("gen", () => {
  test.each([
    ['{{gen "g" stop="\\n#"}}', "ropes\n# Next", "ropes"],
    ["{{gen 'g' stop=['x', 'y']}}", "ayx", "a"],
    ["{{gen 'g' stop_regex='\\d'}}", "a1", "a"],
    ["{{gen 'g' pattern='(?P<n>\\d)+' stop=','}}!", "12,", "12"],
    ["{{gen name='g' max_tokens=2}}", "abc", "ab"],
    [`"{{gen 'g'}}", and`, 'a"b', "a"],
    [`"""{{gen 'g'}}"""`, 'a"b"""', 'a"b'],
    ["<p>\n{{gen 'g'}}\n</p>", "a\nb\n</p>", "a\nb"],
    [`"{{gen 'g' stop=False}}"`, 'a"b|', 'a"b'],
  ])("%j", async (source, says, value) => expect((await run(source, {}, says)).get("g")).toBe(value))

  test("its capture has info, and replaces a given value", async () => {
    const lm = await run(
      "{{g}}{{gen 'g' stop='.' save_stop_text=True save_prompt='p' logprobs=1}}{{g}}",
      { g: "0" },
      "a.",
    )
    expect([lm.text, lm.info("g").finish]).toEqual(["0aa", "stop"])
    expect(lm.variables).toEqual({ g: "a", p: "0", g_stop_text: ".", g_logprobs: [{ a: 0 }] })
  })

  test("logprobs are those of its own sampled tokens", async () => {
    const lm = await run("{{gen max_tokens=2}}{{gen 'g' pattern='xy\\d' logprobs=1}}", {}, "ab7")
    expect([lm.text, lm.get("g_logprobs")]).toEqual(["abxy7", [{ 7: 0 }]])
  })

  test("a line break alone is a stop if more is printed after it, and else layout", async () => {
    expect((await run("{{gen 'a'}}\n{{gen 'b'}}\n", {}, "x\ny\nz|")).variables).toEqual({ a: "x", b: "y\nz" })
  })

  test("hidden, nameless and appending", async () => {
    const lm = await run(
      "{{gen 'l' hidden=True list_append=True}}-{{gen}}{{gen 'l' list_append=True}}",
      { l: ["z"] },
      "a|b|c|",
    )
    expect([lm.text, lm.variables]).toEqual(["-bc", { l: ["z", "a", "c"] }])
  })

  test("n samples differ, and the text goes on with the first", async () => {
    const model = start(scripted(tokenizer, () => ({ a: 0.5, b: 0.5 })))
    const lm = await model.template("{{gen 'g' n=3 temperature=1 max_tokens=16 seed=1}}")
    expect([new Set(lm.get("g")).size, lm.get("g")[0]]).toEqual([3, lm.text])
  })

  test("healing can be turned off", async () => {
    const tokens = async (args) =>
      (await start(wanting(toyTokenizer(["://"]), "a://")).template(`a:{{gen ${args}}}`)).tokenCount
    expect([await tokens(""), await tokens("token_healing=False")]).toEqual([2, 4])
  })

  test("a grammar in a variable is generated", async () => {
    expect((await run("#{{pin}}", { pin: regex(/\d\d/, { name: "n" }) }, "42")).variables).toEqual({ n: "42" })
  })
})

describe("select", () => {
  test("the option not taken never enters the context", async () => {
    const backend = wanting(toyTokenizer([" right", " left"]), "Turn right.")
    const lm = await start(backend).template('Turn{{#select "d"}} left{{or}} {{side}}{{/select}}.', { side: "right" })
    expect([lm.text, lm.get("d")]).toEqual(["Turn right.", " right"])
    expect(backend.calls.map((ids) => textOfIds(backend.tokenizer, ids))).toEqual(["Turn"])
  })

  test("options are told apart by the text after them", async () => {
    expect((await run("{{select options=[1, 10]}};", {}, ";")).variables).toEqual({ selected: "1" })
  })

  test("logprobs scores each option", async () => {
    const lm = await start(scripted(tokenizer, () => ({ y: 0.6, n: 0.2, x: 0.2 }))).template(
      "{{#select 'a' logprobs='p'}}y{{or}}n{{/select}}",
    )
    expect(lm.variables).toEqual({
      a: "y",
      p: { y: expect.closeTo(Math.log(0.75)), n: expect.closeTo(Math.log(0.25)) },
    })
  })
})

describe("geneach", () => {
  const list = async (args, target) =>
    (
      await start(wanting(tokenizer, target)).template(`{{#geneach 'l' ${args}}}<{{gen 'this' stop='>'}}>{{/geneach}}`)
    ).get("l")

  test("it ends when the model would stop or end", async () => {
    expect(await list("stop='</ul>'", "<a><b>\n</ul><c>")).toEqual(["a", "b"])
    expect(await list("", "<a><b>")).toEqual(["a", "b"])
  })

  test("it keeps to its bounds", async () => {
    expect(await list("min_iterations=1", "<a>")).toEqual(["a"])
    expect(await list("min_iterations=2", "<a>")).toEqual(["a", ""])
    expect(await list("max_iterations=2 join=', '", "<a>, <b>, <c>")).toEqual(["a", "b"])
    expect(await list("num_iterations=2 single_call=True single_call_max_tokens=1", "<a><bc>")).toEqual(["a", "b"])
  })

  test("with await, it holds a conversation", async () => {
    const answers = ["two", "bye"]
    const source = `{{#geneach 'chat' stop=False}}
      {{set 'line' (await 'line')}}{{#if line == 'bye'}}{{break}}{{/if}}
      {{#user}}{{set 'this.said' (await 'line') hidden=False}}{{/user}}
      {{#assistant}}{{gen 'this.reply'}}{{/assistant}}
    {{/geneach}}`
    const lm = await run(source, { line: "one", ask: async () => answers.shift() }, "1|2|")
    expect(lm.get("chat")).toEqual([
      { said: "one", reply: "1" },
      { said: "two", reply: "2" },
    ])
    expect(lm.messages.map(({ content }) => content)).toEqual(["one", "1", "two", "2"])
  })
})

test.each([
  ["a\n {{#if x}}", "2, column 2: {{#if}} is never closed"],
  ["{{#if x}}\n{{/each}}", "2, column 1: Expected {{/if}}, but found {{/each}}"],
  ["{{/if}}", "1, column 1: {{/if}} closes nothing"],
  ["{{#loop}}{{/loop}}", '1, column 1: There is no block "loop"'],
  ["{{else}}", "1, column 1: {{else}} belongs"],
  ["{{gen}}\r\n  {{nope}}", '2, column 5: There is no variable "nope"'],
  ["{{#if x}}{{nope 1}}{{/if}}", '1, column 12: There is no helper "nope"'],
  ["{{x.y}}", '1, column 3: "x.y" has no value'],
  ["{{gen}}{{#if 1 < x < 3}}{{/if}}", "1, column 14: Comparisons do not chain"],
  ["{{x.constructor}}", "1, column 3:"],
  ["{{gen}}{{gen 'a' maxTokens=1}}", '1, column 18: gen has no argument "maxTokens"'],
  ["{{#each}}{{/each}}", '1, column 1: each needs its argument "list"'],
  ["{{gen function_call='auto'}}", "1, column 3: function_call"],
  ["{{gen 'a", "1, column 7: Expected a string with its closing quote"],
  ["{{x", '1, column 4: Expected "}}", but found the end'],
  ["a {{gen pattern='(a)\\1'}}", "1, column 5:"],
  ["{{#select}}{{gen}}{{/select}}", "1, column 14: An option of select"],
  ["{{#user}}{{#user}}{{/user}}{{/user}}", "1, column 10: A role block"],
  ["{{fail 1}}", "1, column 3: broken"],
  ["{{await 'q'}}", '1, column 3: await has no value for "q"'],
  [" {{>bad}}", "1, column 2: In bad, line 2, column 3: There is no variable"],
  ["{{>self}}", "Partials may nest 50 deep"],
  ["{{range 100001}}", "100,000"],
  ["{{gen n=101}}", "1 to 100"],
  ["{{#if x}}".repeat(101), "100 deep"],
  [`{{${"1+".repeat(201)}1}}`, "200 deep"],
  [`{{${"(".repeat(5000)}}}`, "200 deep"],
  ["x".repeat(2_000_001), "2,000,000"],
])("error %# names its place, before any generation", async (source, message) => {
  const backend = saying()
  const variables = { x: 1, bad: "\n{{nope}}", self: "{{>self}}", fail: () => Promise.reject(new Error("broken")) }
  await expect(start(backend).template(source, variables)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    line: expect.any(Number),
  })
  expect(backend.calls).toEqual([])
})

describe("in a notebook", () => {
  test("a file's unknown variables are inputs, each of its kind", async () => {
    const notebook = readNotebookFile("a.handlebars", "{{who}}\r\n{{#each pets}}{{this}}{{/each}}{{await 'q'}}\r\n")
    const options = { runner: localRunner(saying()), ask: async (label) => label }
    const fields = []
    await expect(runNotebook(notebook, { ...options, onOutput: (output) => fields.push(output) })).rejects.toThrow(
      /"who"/,
    )
    expect(fields.filter(({ type }) => type === "input")).toMatchObject([
      { name: "who", kind: "string" },
      { name: "pets", kind: "json" },
    ])
    expect((await runNotebook(notebook, { ...options, inputs: { who: "Ida", pets: "[1, 2]" } })).text).toBe("Ida\n12q")
  })

  test.each([
    ["{{#if a}}y{{else}}n{{/if}}{{#unless b or c}}!{{/unless}}", { a: false, b: "no", c: 0 }, "n!"],
    ["{{#if a}}y{{/if}}{{#if b}}{{b}}{{/if}}", { a: "maybe", b: "no" }, "yno"],
    ["{{a == 2}} {{b == 2}} {{c == 0}}", { a: 2, b: "2", c: "" }, "true true false"],
    ["{{#each a}}{{@key}}{{/each}}{{len b}}", { a: '{"k": 1}', b: [5, 6] }, "k2"],
    ["{{search}} {{model}}", { search: "s", model: "m" }, "s m"],
  ])("%s takes the inputs %j", async (source, inputs, text) => {
    const notebook = readNotebookFile("a.handlebars", source)
    expect((await runNotebook(notebook, { runner: localRunner(saying()), inputs })).text).toBe(text)
  })

  test.each([
    ["<search>opera house</search>Utzon|", ["opera house"], "Utzon"],
    ["Utzon|", [], "Utzon"],
  ])("the search example, when the model says %j", async (says, queries, answer) => {
    const asked = []
    const backend = saying(says)
    const search = async (query) => (asked.push(query), [{ title: "Opera", snippet: "By {{Utzon}}", url: "" }])
    const notebook = parseNotebook(readFileSync("public/examples/handlebars-search.ts", "utf8"))
    expect([await runNotebook(notebook, { runner: localRunner(backend), search }), asked]).toEqual([answer, queries])
    expect(/opera house<\/search>[^]*Opera: By \{\{Utzon\}\}/.test(textOfIds(tokenizer, backend.calls.at(-1)))).toBe(
      queries.length > 0,
    )
  })
})

test("what a printed grammar captures can be used after it, and replaces a variable of that name", async () => {
  const size = select(["big"], { name: "picked" })
  expect(await render("{{size}}={{picked}}", { size })).toBe("big=big")
  expect(await render("{{picked}} {{size}}={{picked}}", { size, picked: "old" })).toBe("old big=big")
})
