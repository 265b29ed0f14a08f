// espalier notebook v1
// title: A search chatbot that cannot misquote

// %% [markdown]
// Build a chatbot that searches Wikipedia and backs its answers with quotes. It cannot invent a quote: each one is a `substring` of a search result, and the model has no way to write anything else there. The recording below searched a small wiki of our own; a run of yours searches Wikipedia.
//
// First come the instructions and a few worked examples. The state is made once, and every question starts from it.
//
// A chat-only API cannot run this, since it cannot hold a model to a `substring` or continue a turn.

// %%
const primed = await model.block({ label: "Instructions and examples", silent: true }, (lm) => lm.system`
  You answer questions. Before each action you write one thought. The actions are:
  search: looks up a name in an encyclopedia
  extract quotes: copies the sentence that has the answer from the results
  list quotes: shows all the quotes so far
  respond: answers the user
  A fact needs a quote. Arithmetic and small talk need no search. Here are some examples.

  User: Who was born first, Haydn or Mozart?
  Thought: This is about two people. I will start with Haydn.
  Action: search
  Query: Haydn
  [1] Haydn: Haydn (1732 – 1809) was a composer. He taught Beethoven.
  Thought: Result 1 says that Haydn was born in 1732.
  Action: extract quotes
  [1] "Haydn (1732 – 1809) was a composer."
  Thought: The other person is Mozart.
  Action: search
  Query: Mozart
  [1] Mozart: Mozart was a composer. He was born in 1756.
  Thought: Result 1 says that Mozart was born in 1756.
  Action: extract quotes
  [1] "He was born in 1756."
  Thought: I can compare the two.
  Action: list quotes
  Haydn: "Haydn (1732 – 1809) was a composer."
  Mozart: "He was born in 1756."
  Thought: I can answer now.
  Action: respond
  Response: Haydn was born first, in 1732.

  User: 12 + 30
  Thought: This is arithmetic. I can answer now.
  Action: respond
  Response: 12 + 30 = 42

  User: What was the Colosseum built for?
  Thought: This is about the Colosseum.
  Action: search
  Query: Colosseum
  [1] Rome: Rome is the capital of Italy. Many visitors come for the Colosseum.
  [2] Colosseum: The Colosseum is an arena in Rome. It was built for gladiator fights. It is now a ruin.
  Thought: Result 2 says that it was built for gladiator fights.
  Action: extract quotes
  [2] "It was built for gladiator fights."
  Thought: I can answer now.
  Action: respond
  Response: The Colosseum was built for gladiator fights.

  User: What is 9 * 4?
  Thought: This is arithmetic. I can answer now.
  Action: respond
  Response: 9 * 4 = 36
`)

// %% [markdown]
// Each action is a function from state to state. The results and quotes travel in the state's variables, so a conversation can be forked at any point.

// %%
type Passage = { query: string; text: string; title: string; url: string }

/** The start of a text, on one line and cut between words. */
const shorten = (text: string, length = 450): string =>
  text.length <= length ? text.replaceAll("\n", " ") : shorten(text.slice(0, length).replace(/\s\S*$/, ""))

async function searchAction(lm: State) {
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

async function extractAction(lm: State) {
  const snippets = lm.get<Passage[]>("snippets", [])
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
  return lm.set("quotes", [...lm.get<Passage[]>("quotes", []), ...found]).remove("source").remove("quote")
}

function listAction(lm: State) {
  const byQuery = new Map<string, Set<string>>()
  for (const { query, text } of lm.get<Passage[]>("quotes", [])) {
    byQuery.set(query, (byQuery.get(query) ?? new Set<string>()).add(`"${text}"`))
  }
  const lines = [...byQuery].map(([query, quotes]) => `${query}: ${[...quotes].join(" ")}\n`)
  return lm.add(lines.join("") || "There are no quotes yet. Search, and then extract some.\n")
}

// %% [markdown]
// The loop: a thought, then a choice of action. The response may not contain quotation marks, so whatever stands between them in the transcript came from a source.

// %%
const actions = { search: searchAction, "extract quotes": extractAction, "list quotes": listAction }

async function reply(lm: State, question: string) {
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
let chat = await reply(primed, input("question", "Which elements did Marie Curie discover?"))
chat

// %% [markdown]
// To go on talking, tick `followUp` and run the next cell. An empty line ends the conversation.

// %%
if (input("followUp", false)) {
  for (let question; (question = await ask("You")); ) chat = await reply(chat, question)
}

;({ answer: chat.get("answer"), quotes: chat.get<Passage[]>("quotes", []).map(({ text, url }) => ({ text, url })) })
