// espalier notebook v1
// title: A search chatbot that cannot misquote

// %% [markdown]
// This chatbot searches Wikipedia and backs its answers with quotes. It cannot invent a quote: each one is a `substring` of a search result, and the model has no way to write anything else there.
//
// First come the instructions and three worked examples. The state is made once, and every question starts from it.

// %%
const primed = await model.block({ label: "Instructions and examples", silent: true }, (lm) => lm.system`
  You answer questions. Before each action you write one thought. The actions are:
  search: looks up a name in an encyclopedia
  extract quotes: copies the words that answer the question from the results
  list quotes: shows all the quotes so far
  respond: answers the user
  Never respond with a fact before you have a quote for it. Arithmetic and small talk need no search.

  Example question: Which river flows through Vienna?
  Thought: I need to look up Vienna.
  Action: search
  Query: Vienna
  [1] Vienna State Opera: The Vienna State Opera is an opera house. It opened in 1869.
  [2] Vienna: Vienna is the capital of Austria. The city lies on the Danube. It has two million people.
  Thought: The results name the river, so I will quote that.
  Action: extract quotes
  [2] "The city lies on the Danube."
  Thought: The quote answers the question.
  Action: respond
  Response: The Danube flows through Vienna.

  Example question: What is 12 + 30?
  Thought: This is arithmetic, so I need no search.
  Action: respond
  Response: 12 + 30 = 42.

  Example question: Who was born first, Mozart or Haydn?
  Thought: I need to look up Mozart.
  Action: search
  Query: Mozart
  [1] Mozart: Mozart was a composer. He was born in 1756 in Salzburg.
  Thought: The results give his birth, so I will quote that.
  Action: extract quotes
  [1] "He was born in 1756 in Salzburg."
  Thought: I still need to look up Haydn.
  Action: search
  Query: Haydn
  [1] Haydn: Haydn (1732 – 1809) was a composer. He taught Beethoven.
  Thought: The results give his birth, so I will quote that.
  Action: extract quotes
  [1] "Haydn (1732 – 1809) was a composer."
  Thought: I have both, so I will compare the quotes.
  Action: list quotes
  Mozart: "He was born in 1756 in Salzburg."
  Haydn: "Haydn (1732 – 1809) was a composer."
  Thought: 1732 is before 1756.
  Action: respond
  Response: Haydn was born first, in 1732.
`)

// %% [markdown]
// Each action is a function from state to state. The results and quotes travel in the state's variables, so a conversation can be forked at any point.

// %%
type Quote = { query: string; text: string; title: string; url: string }
type Snippet = Quote
type Chat = typeof primed

/** The start of a text, on one line and cut between words. */
const shorten = (text: string, length = 450) =>
  text.length <= length ? text.replaceAll("\n", " ") : shorten(text.slice(0, length).replace(/\s\S*$/, ""))

async function searchAction(lm: Chat) {
  lm = await lm.add`Query: ${gen({ name: "query", stop: "\n", maxTokens: 16 })}\n`
  const query = lm.get("query").trim()
  const results = await search(query, { count: 3 }).catch((error: Error) => error)
  if (results instanceof Error) return lm.add`The search failed: ${results.message}\n`

  const snippets = results
    .filter(({ snippet }) => snippet !== "")
    .map(({ title, url, snippet }) => ({ query, title, url, text: shorten(snippet) }))
  const lines = snippets.map(({ title, text }, index) => `[${index + 1}] ${title}: ${text}\n`)
  return lm.add(lines.join("") || "No results. A shorter query may find some.\n").set("snippets", snippets)
}

async function extractAction(lm: Chat) {
  const snippets = lm.get<Snippet[]>("snippets", [])
  if (snippets.length === 0) return lm.add`There is nothing to quote. Search first.\n`

  // One line picks a snippet by its number, and then can only copy from that snippet.
  const line = select(
    snippets.map(({ text }, index) => {
      const source = capture(`${index + 1}`, { name: "source", listAppend: true })
      return sequence`[${source}] "${substring(text, { name: "quote", listAppend: true })}"\n`
    }),
  )
  lm = await lm.add(repeat(line, { min: 1, max: 3 }))

  const sources = lm.get<string[]>("source")
  const found = lm.get<string[]>("quote").map((text, index) => ({ ...snippets[Number(sources[index]) - 1], text }))
  return lm.set("quotes", [...lm.get<Quote[]>("quotes", []), ...found]).remove("source").remove("quote")
}

function listAction(lm: Chat) {
  const byQuery = new Map<string, Set<string>>()
  for (const { query, text } of lm.get<Quote[]>("quotes", [])) {
    byQuery.set(query, (byQuery.get(query) ?? new Set<string>()).add(`"${text}"`))
  }
  const lines = [...byQuery].map(([query, quotes]) => `${query}: ${[...quotes].join(" ")}\n`)
  return lm.add(lines.join("") || "There are no quotes yet. Search, and then extract some.\n")
}

// %% [markdown]
// The loop: a thought, then a choice of action. The response may not contain quotation marks, so whatever stands between them in the transcript came from a source.

// %%
const actions = { search: searchAction, "extract quotes": extractAction, "list quotes": listAction }

async function reply(lm: Chat, question: string) {
  // A long conversation goes on from the instructions and its last exchange, to stay within 4,096 tokens.
  if (lm.tokenCount > 2000) lm = await primed.user(lm.get("question")).assistant`Response: ${lm.get("answer")}`
  lm = await lm.set("question", question).user(question).assistant()

  const words = (options: object) => gen({ regex: /[^"“”\n]+/, stop: "\n", ...options })
  for (let step = 1; ; step++) {
    const choices = step <= 8 && lm.tokenCount < 3100 ? [...Object.keys(actions), "respond"] : ["respond"]
    lm = await lm.add`Thought: ${words({ maxTokens: 40 })}\nAction: ${select(choices, { name: "action" })}\n`
    const action = lm.get<keyof typeof actions | "respond">("action")
    if (action === "respond") return lm.add`Response: ${words({ name: "answer", maxTokens: 120 })}`
    lm = await lm.block({ label: action }, actions[action])
  }
}

// %%
let chat = await reply(primed, input("question", "Which river flows out of Lake Baikal?"))
chat

// %% [markdown]
// To go on talking, tick `followUp` and run the next cell. An empty line ends the conversation.

// %%
if (input("followUp", false)) {
  for (let question; (question = await ask("You")); ) chat = await reply(chat, question)
}

;({ answer: chat.get("answer"), quotes: chat.get<Quote[]>("quotes", []).map(({ text, url }) => ({ text, url })) })
