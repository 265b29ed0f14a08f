// espalier notebook v1
// title: Classification

// %% [markdown]
// Sort texts into fixed labels, and see how sure the model is of each. A few worked examples come first. They are folded away here, and the model reads them only once.
//
// A chat-only API cannot run this, since it uses text outside any role. `rank` needs a model on this machine.

// %%
const labels = ["sports", "politics", "science", "cooking"]

const taught = await model.block({ label: "Worked examples", silent: true }, (lm) => lm.add`
  Headline: Senate passes the budget after a long debate
  Topic: politics
  Headline: How to bake a crusty loaf at home
  Topic: cooking
  Headline: Physicists measure the mass of a new particle
  Topic: science
  Headline: Underdogs win the basketball final in overtime
  Topic: sports\n
`)

const headline = input("headline", "Astronomers find water on a distant planet")
const asked = await taught.add`Headline: ${headline}\nTopic: `

await asked.add(select(labels, { name: "topic" }))

// %% [markdown]
// ## With probabilities
//
// `select` picks token by token. `rank` scores each label whole, and gives probabilities that sum to 1.

// %%
await asked.rank(labels)

// %% [markdown]
// ## Many at once
//
// Each headline forks the same state. One that the model is unsure of can go to a person.

// %%
const headlines = [
  "Striker scores twice as the team wins the cup",
  "Prime minister calls an early election",
  "Five quick pasta recipes for busy evenings",
]

for (const headline of headlines) {
  const [best] = await taught.add`Headline: ${headline}\nTopic: `.rank(labels)
  const verdict = best.probability > 0.5 ? best.option : "unsure"
  console.log(`${verdict} (${best.probability.toFixed(2)}): ${headline}`)
}
