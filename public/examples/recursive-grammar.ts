// espalier notebook v1
// title: A recursive grammar

// %% [markdown]
// Have the model write arithmetic whose brackets always balance, which no regular expression can promise. `recursive` hands a grammar to its own definition.
//
// A chat-only API cannot run this: it takes no grammar, and no text outside a role.

// %%
const number = regex(/[1-9]\d{0,3}/)
const operator = select([" + ", " - ", " * ", " / "])

const expression = recursive((self) => {
  const operand = select([number, sequence`(${self})`])
  return repeat(operand, { min: 1, max: 4, separator: operator })
})

// %% [markdown]
// The model only translates words into symbols. Point at a token to see which others the grammar ruled out.

// %%
const words = input("words", "the sum of 12 and 7, times 3")

const lm = await model.add`
  Words: 8 minus 2
  Formula: 8 - 2
  Words: the sum of 4 and 5, times 6
  Formula: (4 + 5) * 6
  Words: the difference of 9 and 1, divided by 2
  Formula: (9 - 1) / 2
  Words: ${words}
  Formula: ${capture(expression, { name: "formula", maxTokens: 40 })}\n
`
lm

// %% [markdown]
// The grammar admits nothing but digits, operators and brackets, so the formula can be handed to JavaScript, which is better at sums.

// %%
const formula = lm.get("formula")
const result = new Function(`return ${formula}`)()
console.log(`${formula} = ${result}`)
