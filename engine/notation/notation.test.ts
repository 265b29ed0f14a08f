import { describe, expect, test } from "vitest"
import { gbnf, lark, Matcher, start } from "../index.ts"
import { scripted, toyTokenizer, wanting } from "../testing/scripted.ts"

const tokenizer = toyTokenizer(["ab"])
const raw = String.raw

function fits(grammar, text) {
  const matcher = new Matcher(grammar, tokenizer)
  return Buffer.from(text).every((byte) => matcher.consume(byte)) && matcher.canEnd()
}

function expectLanguage(grammar, inside, outside) {
  expect([...inside, ...outside].filter((text) => fits(grammar, text))).toEqual(inside)
}

function refusal(read, text) {
  try {
    read(text)
  } catch (error) {
    return [error.code, error.line, error.column, error.message]
  }
  return undefined
}

describe("gbnf", () => {
  test.each([
    [raw`root ::= "a\n\"\\\x41\u00e9\U0001F600"`, ['a\n"\\Aé😀'], ["a"]],
    [raw`root ::= [^a-c\]] [-+*/] [a-] [\[\-^]`, ["😀--^", "d/a["], ["]--^", "b--^", "d,-^"]],
    ["root ::= [&&||!!~~..] .", ["&\n", "~😀"], ["&", "a!"]],
    [`root ::= "a"{2} "b"{1,} "c"{ 0 , 2 } "de"?`, ["aab", "aabbccde"], ["ab", "aabccc", "aabd"]],
    [`root ::= "a"+? "b"{2}{2}`, ["bbbb", "aabbbb"], ["bb"]],
    [`# first\nroot ::=\n  a-b | # why\n  (\n"x"\n| "y")\n\na-b ::= | "z" # empty`, ["", "z", "x", "y"], ["xy"]],
    [`\uFEFFroot ::= x "!"\r\nx ::= "a"\r\nx ::= x "b" | "c"`, ["c!", "cbb!"], ["a!"]],
    [`root ::= __proto__ constructor\n__proto__ ::= "a"\nconstructor ::= "b"`, ["ab"], ["a"]],
  ])("%s", (text, inside, outside) => expectLanguage(gbnf(text), inside, outside))

  test.each([
    [`root ::= a\na ::= "x" b`, "invalid-argument", 2, 11, 'no rule "b"'],
    [`a ::= "x"`, "invalid-argument", 1, 1, 'no rule "root"'],
    [`root = "x"`, "invalid-argument", 1, 6, '"::="'],
    [`root ::= "x`, "invalid-argument", 1, 10, "never closed"],
    [`root ::= ("x"`, "invalid-argument", 1, 10, "never closed"],
    [`root ::= "x")`, "invalid-argument", 1, 13, "end of the rule"],
    [raw`root ::= [\d]`, "invalid-argument", 1, 11, "not an escape"],
    ["root ::= [z-a]", "invalid-argument", 1, 11, "backwards"],
    [`root ::= "x"{3,2}`, "invalid-argument", 1, 13, "above"],
    [`root ::= "x" | a\r\na ::= "y" a`, "empty-grammar", 2, 1, '"a" has no way out'],
    ["root ::= !<[5]> !<[5]>*", "unsupported", 1, 10, "cannot be counted"],
    [`root ::= ${"(".repeat(9999)}`, "limit", 1, 110, "100 deep"],
  ])("%s is refused at its place", (text, code, line, column, words) => {
    expect(refusal(gbnf, text)).toEqual([code, line, column, expect.stringContaining(words)])
  })

  test("tokens by name and by id", async () => {
    const [ab, sep] = [tokenizer.encode("ab")[0], tokenizer.controlId("<|sep|>")]
    const grammar = gbnf(`root ::= <|sep|> !<[${sep}]>* <[${sep}]> <[${ab}]>`, { name: "all" })
    const lm = await start(scripted(tokenizer, ["x", "y", "<|sep|>"])).add(grammar)
    expect(lm.tokens.map(({ id }) => id)).toEqual([sep, 0x78, 0x79, sep, ab])
    expect(() => new Matcher(gbnf(`root ::= !<[${ab}]>*`), tokenizer)).toThrow('"ab" is text')
    expect(() => new Matcher(gbnf("root ::= <[9999]>"), tokenizer)).toThrow("no token 9999")
  })

  test("at its budget it closes by the shortest way", async () => {
    const nested = gbnf(`root ::= "(" root ")" | "long" | "[" root "]" | "é"`, { maxTokens: 4, onLimit: "close" })
    expect((await start(wanting(tokenizer, "([(((((((")).add(nested)).text).toBe("([((é))])")
  })
})

describe("lark", () => {
  test.each([
    [`?start: a -> x\n  // why\n  | "b"i ["c"]\n!a.2: "0".."3" ~ 2..3`, ["01", "333", "B", "bc"], ["0", "04", "c"]],
    [`start: list{A, ","} | list{"b", ";"}\nlist{x, sep}: x (sep x)*\nA.3: "a"~2`, ["aa,aa", "b;b"], ["aa;aa", "a"]],
    [`start: a\na: "x"\n%extend a: "y"\nB: "b"\n%override B: "c"\n%extend start: B`, ["x", "y", "c"], ["b"]],
    [raw`start: /\/\*(.|\n)*?\*\// "!"`, ["/**/!", "/* * /\n*/!"], ["/* */ */!"]],
    [raw`start: /".*?(?<!\\)(\\\\)*?"/`, [raw`"a\"b"`, raw`"\\"`], [raw`"\"`, '"a"b"']],
    [raw`start: S${"\n"}S: "@" I "@"${"\n"}I: /.*?/ /(?<!\\)(\\\\)*?/`, [raw`@\@@`, raw`@\\@`], ["@@@"]],
    [raw`start: /@.*?(?<!\\)@/`, [raw`@\\@@`, "@@"], [raw`@\\@`]],
    [raw`start: /(?P<a>\w{,2})\-[]\d-]\#{x}/ /a b # c` + "\n/xi", ["é-]#{x}AB", "-٣#{x}ab"], ["abc--#{x}ab"]],
    ["start: (INT | S) N\n%import common (INT, WS)\n%import common.ESCAPED_STRING -> S\nN: WS", ['"a" ', "1\n"], ["1"]],
    [`start: "a" "b"\n%ignore " "`, [" a  b ", `a${" ".repeat(64)}b`], [`a${" ".repeat(65)}b`]],
    [raw`start: "a" "b"` + raw`${"\n"}%ignore /\n[ ]*/`, ["a\n \nb"], [`a\n${" ".repeat(200)}b`]],
    [`start: "a" "b"\n%import common (WS, SH_COMMENT)\n%ignore WS\n%ignore SH_COMMENT`, ["a # c\n b # d"], ["a # b"]],
    [`start: "a" "+" "b" "\\n"\n%ignore " "\n%ignore /#.*/`, ["a + b # c\n"], ["a # c\n+ b\n", "a #+b\n"]],
    [`start: "a" "b"\n%ignore /#[^\\n]*\\n?/`, ["a#c\nb#d"], ["a#b"]],
    [`start: "a" "b"\n%ignore "//" /.*/ "\\r"? "\\n"?`, ["a//c\nb"], ["a//b"]],
    [raw`start: "a" "b"${"\n"}%ignore /#(\\\n|.)*/${"\n"}%ignore "\n"`, ["a#c\\\nd\nb"], ["a#b"]],
    [`start: "a" WS "b"\n%import common.WS\n%ignore /#.*/`, ["a b", "a#c d\n b"], ["a#c b"]],
    [`start: %json {"x-guidance": {"whitespace_flexible": false}}`, ["[1,2]"], ["[1, 2]"]],
    [`start: %json {"x-guidance": {"item_separator": ", ", "key_separator": ": "}}`, ["[1, 2]"], ["[1,2]"]],
    [raw`start: /a\x2a/ /[\x23-\x5B\x5D-\x7E]/`, ["a*]", "a*~"], ["aa]", "a*\\"]],
    ["start: /x|xy/ /a?(ab)?c/", ["xc", "xyabc"], ["yc"]],
    [raw`start: /[\x2a\x41-\x43]\x21\u00e9\\x2a\n/ /[^\x22\x5c]/`, ["*!é\\x2a\na"], ["*!é\\x2a\n\\"]],
    [raw`start: N ("," N)*${"\n"}N: /(?!if\b)\w+/${"\n"}%ignore " "`, ["i, iff ,f"], ["if", "a,if"]],
    [`start: /((?!-->).)+/ "-->"`, ["a--->"], ["a-->-->"]],
    [raw`start: (/<(-(?!>)|[^-])*->/ | ">")+`, ["<-a->>"], ["<->a->"]],
    [raw`start: /[[\]&&]+/`, ["[]&"], ["a"]],
    [`start: my-rule{2,} "b"{,1} # why\nmy-rule: "a"`, ["aa", "aaab"], ["a", "aabb"]],
    [`start: "x" %json {"type": "object", "required": ["}"]} "y"`, ['x{ "}": 1}y'], ["x{}y"]],
    [`start: T\nT: /[a-z]+/ & ~("if" | /.*x/)`, ["iff", "xa"], ["if", "ax", "A"]],
    [`start: S\nS: %regex {"substring_chunks": ["ab", "c", "de"]}`, ["", "abc", "cde"], ["a", "abde"]],
    [`start: (head "!")* TEXT\nhead[lazy]: TEXT "<f"\nTEXT: /(.|\\n)*/`, ["a", "a<f!b"], ["a<fb"]],
    [`%llguidance {"ignore_once": true}\n%ignore / {1,2}/\nstart: "a" "b"`, ["a  b"], ["a   b"]],
    [`\uFEFFstart: "a" \\\r\n  "b"\r\n     | "c"\r\n`, ["ab", "c"], ["a"]],
  ])("%s", (text, inside, outside) => expectLanguage(lark(text), inside, outside))

  test.each([
    [`start: A\nA: /x(?<=y)z/`, "unsupported", 2, 6, "lookbehind"],
    [raw`start: /(a)\1/`, "unsupported", 1, 12, "backreference"],
    [raw`start: A${"\n"}A: /if\b/`, "unsupported", 2, 4, "outside its terminal"],
    ["start: A+\nA: /(?!if)[a-z]+/", "unsupported", 2, 4, "into the next terminal"],
    [raw`start: a b${"\n"}a: /(?!if\b)\w+/${"\n"}b: ","? "f"${"\n"}%ignore " "`, "unsupported", 2, 4, "next terminal"],
    ['start: /(?=ab)a|c/ "b"', "unsupported", 1, 8, "into the next terminal"],
    ["start: /[a-/", "invalid-argument", 1, 9, "never closed"],
    ["start: /[a-z&&[^aeiou]]/", "unsupported", 1, 9, "operation on classes"],
    ['start: %json {"x-guidance": {"whitespace_pattern": " ?"}}', "unsupported", 1, 8, "whitespace_pattern"],
    ["start: /a**/", "invalid-argument", 1, 8, "not a valid regex"],
    ["start: a\n%declare A\na: A", "unsupported", 3, 4, "only declared"],
    ["%import python.NAME\nstart: NAME", "unsupported", 1, 9, "cannot be imported"],
    ['start: A\nA: "a" A', "invalid-argument", 2, 8, "contains itself"],
    ['start: A\nA: b\nb: "b"', "invalid-argument", 2, 4, "where a terminal must"],
    ['start: "a"\nstart: "b"', "invalid-argument", 2, 1, "defined twice"],
    ['start: t{"a"}\nt{x}: x | t{p{x}}\np{x}: x x', "limit", 2, 11, "without end"],
    ['start[stop_capture="s"]: "a"', "unsupported", 1, 7, "stop_capture"],
    ['start: "a" %json {"type": "nothing"}', "invalid-argument", 1, 12, "type"],
    ['start: a\na: "(" a ")"', "empty-grammar", 2, 1, "no way out"],
    ['root ::= "a"', "invalid-argument", 1, 1, "gbnf()"],
  ])("%s is refused at its place", (text, code, line, column, words) => {
    expect(refusal(lark, text)).toEqual([code, line, column, expect.stringContaining(words)])
  })

  test("captures, stops and control tokens", async () => {
    const grammar = lark(`
      start: city rest <|sep|> data
      city[capture]: WORD
      rest[capture="note", suffix=/[.!]/, max_tokens=9]: /:.*/
      data[capture]: %json {"const": [1]}
      %import common.WORD
      %ignore " "`)
    const lm = await start(wanting(tokenizer, "  Oslo : cold!<|sep|>[1]")).add(grammar)
    expect(lm.variables).toEqual({ city: "Oslo", note: ": cold", data: [1] })
  })
})
