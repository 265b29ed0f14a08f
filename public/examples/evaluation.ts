// espalier notebook v1
// title: Evaluation

// %% [markdown]
// Try two wordings of a prompt on labelled rows, and find out which is right more often. The rows are invented messages to a plant nursery, written and labelled by a language model. Drop in a CSV of your own to replace them.

// %%
const rows = await file("messages.csv").rows()
const topic = select(["billing", "delivery", "plants"], { name: "topic" })

// %% [markdown]
// Each variant runs on each row. Click an answer to see its tokens, or a number in a matrix to see its rows. Then edit a prompt and run again: only that variant goes back to the model, and the report says which rows changed.

// %%
const report = await evaluate(model, {
  rows,
  variants: {
    question: (lm, row) => lm.user`Is this message about billing, delivery or plants?\n${row.text}`.assistant(topic),
    examples: (lm, row) => lm.add`
      Message: The receipt shows the wrong amount.
      Topic: billing
      Message: How deep should I sow beans?
      Topic: plants
      Message: The courier left it at the wrong door.
      Topic: delivery
      Message: ${row.text}
      Topic: ${topic}`,
  },
  expected: (row) => ({ topic: row.label }),
  min: 0.7,
})

// %% [markdown]
// `espalier eval` runs this file in a terminal, and fails if a variant scores below `min`.
//
// A chat-only API cannot run the second variant, which uses text outside any role.
