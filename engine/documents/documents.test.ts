// The samples were made by Typst (rules.pdf), ReportLab, pikepdf, Pillow, python-docx and msoffcrypto-tool.
import { readFileSync } from "node:fs"
import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { searchTool, start } from "../index.ts"
import { toyTokenizer, wanting } from "../testing/scripted.ts"
import { index, quote } from "./index.ts"
import { MAX_PASSAGE_LENGTH, passagesOf } from "./passages.ts"
import { readDocument } from "./read.ts"

const sample = (name) => ({ name, bytes: new Uint8Array(readFileSync(new URL(`samples/${name}`, import.meta.url))) })
const byWords = (documents, options = {}) => index(documents, { embeddings: false, onProblem() {}, ...options })
const textOf = async (document) => (await byWords([document])).text(document.name)

/** Each line is its height on the page and its text. PDF.js finds the objects without a table of them. */
function pdfOf(pages, matrix = "1 0 0 1 0 0") {
  const font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${3 + 2 * at} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((lines, at) => {
      const drawn = `${matrix} cm ${lines.map(([y, text]) => `BT /F 10 Tf 72 ${y} Td (${text}) Tj ET`).join(" ")}`
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]${font}/Contents ${4 + 2 * at} 0 R>>`,
        `<</Length ${drawn.length}>>\nstream\n${drawn}\nendstream`,
      ]
    }),
  ]
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("")
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`)
}

describe("formats", () => {
  test("a PDF's lines, hyphens, header and page numbers do not break its sentences", async () => {
    const text = await textOf(sample("rules.pdf"))
    expect(text).toContain(
      "Water\n\nResponsibility for the communal irrigation equipment alternates between neighbouring",
    )
    expect(text).toContain("circumstances.\n\nA well-maintained rainwater butt is sufficient for most households.")
    expect(text).toMatch(
      /organises outdoor lessons\. Painted timber, plastics and household rubbish must never be burnt\.$/,
    )
    expect(text).not.toMatch(/Association|\d/)
  })

  test("a quote from a PDF knows its page and its place", async () => {
    const docs = await byWords([sample("rules.pdf")])
    const sentence = "Bonfires are permitted only between October and March, and must be extinguished before nightfall."
    const grammar = quote(await docs.search("When may I light a bonfire?"), { name: "q", chunk: "sentence" })
    const found = (await start(wanting(toyTokenizer(), `«${sentence}»`)).add`«${grammar}»`).get("q")
    expect(found).toMatchObject({ text: sentence, source: "rules.pdf", page: 2 })
    expect((await docs.text("rules.pdf")).slice(found.start, found.end)).toBe(sentence)
  })

  test("a Word file keeps its headings, lists and tables", async () => {
    const found = await (await byWords([sample("minutes.docx")])).search("roof fee")
    expect(found.map(({ text }) => text).sort()).toEqual([
      "Fees\n\nPlot | Fee\nHalf | £20",
      "Minutes\n\nShed\n\nThe shed roof will be replaced in May <b>& painted</b>.\n\n- Buy felt\n- Borrow a ladder",
    ])
  })

  test("HTML gives what a reader would see", async () => {
    const text = `<title>T</title><nav>Home</nav><h1>Pe<i>a</i>rs</h1><script>x()</script><p hidden>No<p>1 &lt;\n 2<br>3`
    expect(await textOf({ name: "a.html", text })).toBe("Pears\n\n1 < 2\n3")
  })

  test.each([
    ["a question on a button", "<h2><button>Refunds?</button></h2><p hidden=until-found>Yes.", "Refunds?\n\nYes."],
    [
      "empty cells",
      "<table><tr><td>A<td>B<td>C<tr><td>1<td><td>3<tr><td><td>2<td></table>End",
      "A | B | C\n1 | | 3\n| 2\n\nEnd",
    ],
    ["a table for its layout", "<table><tr><td><h1>Fees</h1><p>One<p>Two</table>", "Fees\n\nOne\n\nTwo"],
    ["XHTML's empty elements", '<head><title/><script src="a.js"/></head><p>Pears</p>', "Pears"],
    ["a power", "10<sup>6</sup> on the 1<sup>st</sup>", "10^6 on the 1st"],
    ["text that is struck out", "It costs <del>20</del><ins>25</ins>.", "It costs 25."],
  ])("HTML keeps its meaning with %s", async (_, text, expected) => {
    expect(await textOf({ name: "a.html", text })).toBe(expected)
  })

  test("a PDF's head of two lines, and a foot whose numbers start late, stay out of its sentences", async () => {
    const page = (number, text) => [
      [810, "Garden Club"],
      [799, "For members"],
      [400, text],
      [40, `Rules 2026, page ${number}`],
    ]
    const bytes = pdfOf([page(11, "Water is drawn twice"), page(12, "a week.")])
    expect(await textOf({ name: "a.pdf", bytes })).toBe("Water is drawn twice a week.")
  })

  test("an amount at the foot of a PDF is no page number", async () => {
    const bytes = pdfOf([
      [
        [400, "Total due:"],
        [60, "$1200"],
      ],
    ])
    expect(await textOf({ name: "a.pdf", bytes })).toContain("$1200")
  })

  test.each(["0 1 -1 0 595 0", "0 -1 1 0 0 842", "-1 0 0 -1 595 842"])(
    "a PDF's text may be turned by %s",
    async (turn) => {
      const bytes = pdfOf(
        [
          [
            [400, "Water is drawn twice"],
            [386, "a week."],
          ],
        ],
        turn,
      )
      expect(await textOf({ name: "a.pdf", bytes })).toBe("Water is drawn twice a week.")
    },
  )

  test.each([
    ["CRLF and a byte order mark", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
    ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["Windows-1252", (text) => Buffer.from(text, "latin1")],
  ])("Markdown in %s is cut at the same headings", async (_, save) => {
    const text = "# Café\n\nIt opens at nine.\n\n```\n# no heading\n```\n\nShop\n----\n\nIt opens at ten.\n"
    const found = await (await byWords([{ name: "a.md", bytes: save(text) }])).search("opens")
    expect(found.map((passage) => passage.text.replaceAll("\r", "")).sort()).toEqual([
      "# Café\n\nIt opens at nine.\n\n```\n# no heading\n```",
      "Shop\n----\n\nIt opens at ten.",
    ])
  })

  test("deep nesting is read or refused, and overflows nothing", async () => {
    expect(await textOf({ name: "a.md", text: `${">".repeat(5000)} pear` })).toMatch(/> pear$/)
    await expect(textOf({ name: "a.html", text: "<div>".repeat(10_001) })).rejects.toThrow(/^a.html .* 10,000 deep/)
  })

  test("a file that cannot be read is named with its cause, and the others are indexed", async () => {
    const cut = (name) => ({ name: `cut-${name}`, bytes: sample(name).bytes.slice(0, 900) })
    const bad = [
      ...["scan.pdf", "locked.pdf", "locked.docx", "chinese.pdf"].map(sample),
      cut("rules.pdf"),
      cut("minutes.docx"),
    ]
    const docs = await byWords([...bad, { name: "good.txt", text: "Pears" }])
    expect(docs.problems.map(({ message }) => message)).toEqual(
      [
        /^scan.pdf .* a scan/,
        /^locked.pdf is locked/,
        /^locked.docx is locked/,
        /^chinese.pdf .* encoding/,
        /^cut-rules.pdf is damaged/,
        /^cut-minutes.docx is damaged/,
      ].map((pattern) => expect.stringMatching(pattern)),
    )
    expect(await docs.search("pear")).toMatchObject([{ source: "good.txt" }])
    await expect(byWords([sample("scan.pdf")])).rejects.toThrow("scan.pdf has no text")
  })
})

test("passages are short, in order, and together hold all of the text", async () => {
  const unit = fc.constantFrom(
    "word ",
    "End. ",
    "\n",
    "\r\n\r\n",
    "\n# Title\n",
    "日本。",
    "😀".repeat(400),
    " ".repeat(700),
  )
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, maxLength: 60, size: "max" }), async (content) => {
      const ranges = [...passagesOf(await readDocument({ name: "a.md", content }))]
      const texts = ranges.map(({ start, end }) => content.slice(start, end))
      expect(texts.join("").replace(/\s/g, "")).toBe(content.replace(/\s/g, ""))
      expect(texts.filter((text) => !text || text.length > MAX_PASSAGE_LENGTH || !text.isWellFormed())).toEqual([])
    }),
  )
})

describe("search by words", () => {
  const documents = [
    { name: "pears.txt", text: "Pears are pruned in July." },
    { name: "plums.txt", text: "Plums ripen in August, and pears later." },
    { name: "zh.txt", text: "图书馆每天上午九点开门。" },
    { name: "zh2.txt", text: "食堂中午十二点供应午餐。" },
  ]

  test.each([
    ["When is a pear pruned?", ["pears.txt", "plums.txt"]],
    ["图书馆几点开门？", ["zh.txt", "zh2.txt"]],
    ["What is the capital of Peru?", []],
    ["", []],
  ])("%j finds %j", async (query, sources) => {
    expect((await (await byWords(documents)).search(query)).map(({ source }) => source)).toEqual(sources)
  })

  test("count and minScore cut the full ranking short", async () => {
    const word = fc.constantFrom("pear", "plum", "fig", "lime")
    const texts = fc.array(fc.array(word, { minLength: 1 }), { minLength: 1, maxLength: 12 })
    await fc.assert(
      fc.asyncProperty(texts, fc.integer({ min: 1, max: 5 }), async (all, count) => {
        const docs = await byWords(all.map((words, at) => ({ name: `${at}.txt`, text: words.join(" ") })))
        const full = await docs.search("pear fig", { count: 100 })
        expect(full).toHaveLength(all.filter((words) => words.includes("pear") || words.includes("fig")).length)
        expect(full).toEqual(full.toSorted((a, b) => b.score - a.score))
        const wanted = full.filter(({ score }) => score >= 0.6).slice(0, count)
        expect(await docs.search("pear fig", { count, minScore: 0.6 })).toEqual(wanted)
      }),
    )
  })

  test("an agent's tool gives the passages with their sources", async () => {
    const tool = searchTool(await byWords(documents), { count: 1 })
    expect(await tool.run({ query: "plums" })).toBe("plums.txt: Plums ripen in August, and pears later.")
  })

  test("says what is wrong with its arguments", async () => {
    await expect(byWords(["a.md"])).rejects.toThrow('Document 1 of index() must be file("handbook.pdf")')
    await expect(byWords([documents[0], documents[0]])).rejects.toThrow("Two documents are named pears.txt")
    await expect(byWords(documents, { embedings: false })).rejects.toThrow("embedings")
    await expect(byWords([{ name: "a", text: "a".repeat(30_000_001) }])).rejects.toThrow("30,000,000 characters")
    await expect((await byWords(documents)).search("a", { count: 0 })).rejects.toThrow("from 1 to 1000")
  })
})
