// espalier notebook v1
// title: A tour of Espalier

// %% [markdown]
// A program here mixes text that you write, text that a grammar forces and text that the model chooses. The model runs on your own machine: press **Run all**, then point at any token to see what else it might have been.

// %%
const country = input("country", "France")

let lm = await model
  .system`You are a concise geography teacher.`
  .user`What is the capital of ${country}?`
  .assistant`The capital of ${country} is ${gen({ name: "capital", stop: "." })}.`
lm

// %% [markdown]
// ## Constrain the answer
//
// `select` allows only its options, and `regex` only its pattern. What the model wrote is an ordinary value, so the next question can use it.

// %%
lm = await lm
  .user`Which continent is ${lm.get("capital")} in?`
  .assistant`It is in ${select(["Africa", "Asia", "Europe", "North America", "South America"], { name: "continent" })}.`
lm

// %% [markdown]
// ## Ask for data
//
// With `json`, the keys and punctuation are forced, and the model fills in the values. The result always fits the schema.

// %%
const City = z.object({ city: z.string(), country: z.string(), river: z.string() })

await lm
  .user`Describe the capital as JSON, with the river that flows through it.`
  .assistant(json(City, { name: "facts" }))

// %% [markdown]
// ## Fork
//
// A state never changes, so to use it twice is to fork it. The model reads only the new tokens.

// %%
const ask = (question: string) => lm.user(question).assistant(gen({ stop: ".", maxTokens: 30 }))

await Promise.all([ask("Which language is spoken there?"), ask("Name one famous building there.")])

// %% [markdown]
// Now change the country, or edit a cell and press Shift+Enter. Your first edit makes this notebook your own. There is more under **Examples**.
