// espalier notebook v1
// title: Variables, JSON and forks

// %% [markdown]
// Learn the parts of a program: generate under a grammar, use the answer in code, ask for data and fork a conversation.

// %%
const country = input("country", "France")
const capital = gen({ name: "capital", stop: [",", "."] })
const ocean = select(["the Atlantic Ocean", "the Indian Ocean", "the Pacific Ocean"])

let lm = await model
  .user`What is the capital of ${country}, and which ocean is nearest?`
  .assistant`The capital is ${capital}. The nearest is ${ocean}.`
lm

// %% [markdown]
// ## Use the answer
//
// What the model wrote is an ordinary value, for your code and for the next question. A `regex` allows nothing but its pattern: here a name, and then a year.

// %%
const building = regex(/[A-Z]\w+( [A-Z]\w+){0,2}/, { name: "building" })

lm = await lm
  .user`Name one famous building in ${lm.get("capital")}.`
  .assistant`The ${building}, built in ${regex(/\d{4}/, { name: "year" })}.`
lm

// %% [markdown]
// ## Ask for data
//
// With `json`, the keys and the punctuation are forced and the model fills in the values. The result always fits the schema.

// %%
const Facts = z.object({ building: z.string(), city: z.string(), year: z.int() })

await lm.user`Give that as JSON.`.assistant(json(Facts, { name: "facts" }))

// %% [markdown]
// ## Fork
//
// A state never changes, so to use it twice is to fork it. The model reads only the tokens that are new.

// %%
const sentence = gen({ suffix: ".", maxTokens: 30 })

const river = await lm.user`Which river flows through the city?`.assistant(sentence)
const money = await lm.user`Which currency is used there?`.assistant(sentence)

// %% [markdown]
// A chat-only API cannot run this, since it fills in half-written turns.
