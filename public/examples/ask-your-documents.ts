// espalier notebook v1
// title: Ask your documents

// %% [markdown]
// Answer from your own files, with a quote that points at its source. Nothing leaves this machine.
//
// `index` reads Markdown, text, HTML, PDF and Word. To try a file of yours, drop it on the page and add its name here.
//
// A chat-only API cannot run this, since it cannot hold a model to a quote.

// %%
const docs = await index([file("garden-handbook.md"), file("garden-rules.pdf"), file("garden-news.txt")])

// %% [markdown]
// A search finds passages by their words and their meaning. `quote` lets the model copy only whole sentences from them, so the quote cannot be made up. The answer that follows it is the model's own.

// %%
async function answer(question: string) {
  const passages = await docs.search(question, { count: 2, minScore: 0.15 })
  if (passages.length === 0) return model.user(question).assistant`I found nothing about that in your documents.`

  const found = passages.map(({ text }) => text).join("\n\n")
  return model.system`Quote the sentence that answers the question. Then answer briefly.`
    .user`${found}\n\nQuestion: ${question}`
    .assistant`The text says: "${quote(passages, { name: "quote", chunk: "sentence" })}"\n`
    .add`Answer: ${gen({ name: "answer", stop: "\n", maxTokens: 40 })}`
}

// %%
await answer(input("question", "When can I light a bonfire?"))

// %% [markdown]
// Click the quote under the answer to see it in its document. The next question shares no word with the passage that answers it.

// %%
await answer("Is my puppy allowed?")

// %% [markdown]
// When no passage scores enough, the program says so, and the model has no chance to guess.

// %%
await answer("Who composed The Magic Flute?")
