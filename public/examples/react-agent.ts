// espalier notebook v1
// title: A ReAct agent with Wikipedia and a calculator

// %% [markdown]
// Let a model look things up and calculate before it answers. `react` runs a loop of thought, action and observation. The model can only name one of its tools, and can only write arguments that fit that tool's schema. The recording below searched a small wiki of our own; a run of yours searches Wikipedia.
//
// A tool is a name, a description, a schema and a function. This one keeps the first lines of each article, where dates and measures usually are.
//
// A chat-only API cannot run this, since each step continues a half-written turn.

// %%
const wikipedia = tool({
  name: "wikipedia",
  description: "Looks up one person, place or thing by its name.",
  parameters: z.object({ name: z.string().min(1).max(100) }),
  async run({ name }) {
    const results = await search(name, { count: 3 })
    return results.map(({ snippet }) => snippet.slice(0, 400)).join("\n") || "No results. Try a shorter name."
  },
})

// %% [markdown]
// `react` can explain the tools and the steps by itself, which is enough for a large model. A small one does better after a worked example, written as the turns that `react` will make.

// %%
const primed = await model.block({ label: "Instructions and an example", silent: true }, (lm) =>
  lm.system`
    You answer questions step by step, with these tools:
    wikipedia: ${wikipedia.description}
    calculator: ${calculator.description}
    Look up every fact, one name at a time. Use the calculator for all arithmetic.
  `
    .user`How many years after Haydn was Mozart born?`
    .assistant`Thought: I need to look up Haydn.\nAction: wikipedia {"name": "Haydn"}`
    .user`Observation: Joseph Haydn (31 March 1732 – 31 May 1809) was an Austrian composer.`
    .assistant`Thought: Haydn was born in 1732. Now I need to look up Mozart.\nAction: wikipedia {"name": "Mozart"}`
    .user`Observation: Wolfgang Amadeus Mozart (27 January 1756 – 5 December 1791) was a composer.`
    .assistant`Thought: Mozart was born in 1756. Now I subtract.\nAction: calculator {"expression": "1756 - 1732"}`
    .user`Observation: 24`
    .assistant`Thought: I know the answer.\nAnswer: Mozart was born 24 years after Haydn.`,
)

// %%
const question = input("question", "What is the age gap between Ada Lovelace and Charles Babbage?")
const lm = await react(primed.user(question), { tools: [wikipedia, calculator], maxSteps: 6, instructions: "" })
lm
