// espalier notebook v1
// title: Classification

// %% [markdown]
// See a plain prompt give valid but wrong labels, and cure it with a few examples. The task is to send a shop's messages to the right team. The messages are made up, and model-labelled.
//
// A chat-only API cannot run this, since a classifier needs the model's probabilities.

// %%
const messages = await file("shop-messages.csv").rows()
const examples = messages.slice(0, 24)
const rows = messages.slice(24)

const instructions = "What is the customer's message about?"
const labels = ["account", "billing", "delivery", "product"]

const plain = (lm: State, row: Record<string, string>) =>
  lm.system`${instructions} Answer with one of: ${labels.join(", ")}.`
    .user(row.text)
    .assistant(select(labels, { name: "label" }))

await plain(model, rows[0])

// %% [markdown]
// ## Is it right?
//
// The grammar makes every answer a label, so one answer proves little. Try the prompt on rows whose labels are known. Open a wrong row, click its answer, and ask **Why this answer?**

// %%
const expected = (row: Record<string, string>) => ({ label: row.label })

await evaluate(model, { rows, variants: { plain }, expected })

// %% [markdown]
// ## The cure
//
// A small model favours some labels whatever the message says. `classifier` shows it some of the examples, measures that bias on the others, and takes it away. It says what it chose, and how often it should be right.

// %%
const classify = await classifier(model, { instructions, labels, examples })

// %% [markdown]
// The same model, on the same rows. The classifier has seen none of them.

// %%
await evaluate(model, { rows, variants: { plain, classifier: (_, row) => classify(row.text) }, expected })

// %% [markdown]
// ## Use it
//
// A message that it is unsure of can go to a person.

// %%
const sorted = await classify(input("message", "Where is my order? It was due yesterday."))
const probabilities = sorted.get<Record<string, number>>("probabilities")

Object.entries(probabilities).map(([label, probability]) => ({ label, percent: Math.round(100 * probability) }))
