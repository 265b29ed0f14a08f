// espalier notebook v1
// title: A tour of Espalier

// %% [markdown]
// Write a prompt, find out whether it is right, and make it right. What you see is a recording, so there is nothing to download until you run something.
//
// A program mixes text that you give with text that the model generates under a grammar. Here `select` allows two words and nothing else. Click the green one to see what else it might have been.

// %%
const label = select(["positive", "negative"], { name: "label" })

const plain = (lm: State, row: { text: string }) =>
  lm.user`Is this review positive or negative?\n${row.text}`.assistant(label)

await plain(model, { text: input("review", "The hose split on the first day.") })

// %% [markdown]
// ## Try it on a table
//
// Every answer is valid, which is not the same as right. These reviews have known labels; a language model wrote and labelled them. Click a wrong answer and run its row, then click the token and ask **Why this answer?**

// %%
const rows = await file("reviews.csv").rows<{ text: string; label: string }>()
const expected = (row: { label: string }) => ({ label: row.label })

await evaluate(model, { rows, variants: { plain }, expected })

// %% [markdown]
// ## Make it right
//
// A model seldom starts a reply with a bare label, so the grammar had to choose between two unlikely words. Start the reply for it, and the label comes naturally. Then compare the two prompts on the same rows.

// %%
const led = (lm: State, row: { text: string }) =>
  lm.user`Judge this review: ${row.text}`.assistant`{"verdict": "${label}"}`

await evaluate(model, { rows, variants: { plain, led }, expected })

// %% [markdown]
// ## Share it
//
// **Share** makes a link that holds the notebook and its results, with no server. It also gives the notebook as a module for your app. Edit any cell and press Shift+Enter to make this copy your own, or see what else there is under Examples.
//
// A chat-only API cannot run the second prompt, which fills in a half-written turn.
