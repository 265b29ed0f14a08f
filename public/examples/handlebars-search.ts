// espalier notebook v1
// title: Search from a Handlebars template

// %% [markdown]
// Run a program in Guidance's first language, just as it is. In this one the assistant wraps a query in `<search>` tags when it needs the web. The `gen` stops at the closing tag, and if the helper finds a query, the results come back in a user turn. The recording below searched a small wiki of our own; a run of yours searches Wikipedia.

// %%
const question = input("question", "Who designed the Sydney Opera House?")

const queryIn = (reply: string) => reply.split("<search>")[1]?.trim() ?? ""

async function lookUp(query: string) {
  const results = await search(query, { count: 3 })
  return results.map(({ title, snippet }) => ({ title, snippet: snippet.slice(0, 600) }))
}

// %% [handlebars] lm
// {{#system~}}
// Answer briefly. When you need a fact from the web, write only a few keywords between <search> and </search>.
// {{~/system}}
//
// {{! Worked examples, with a search and without. }}
// {{#user}}How deep is Lake Baikal?{{/user}}
// {{#assistant}}<search>Lake Baikal</search>{{/assistant}}
// {{#user}}What is 6 times 7?{{/user}}
// {{#assistant}}42.{{/assistant}}
// {{#user}}Who built the first lighthouse at Eddystone?{{/user}}
// {{#assistant}}<search>Eddystone lighthouse</search>{{/assistant}}
//
// {{#user}}{{question}}{{/user}}
// {{#assistant~}}
// {{gen "reply" stop="</search>" max_tokens=100}}{{#if (queryIn reply)}}</search>{{/if}}
// {{~/assistant}}
//
// {{#if (queryIn reply)}}
// {{#user~}}
// The search found:
// {{#each (lookUp (queryIn reply))}}
// {{this.title}}: {{this.snippet}}
// {{/each}}
// From these results, answer in one sentence: {{question}}
// {{~/user}}
// {{#assistant}}{{gen "answer" max_tokens=100}}{{/assistant}}
// {{else}}
// {{set "answer" reply}}
// {{/if}}

// %%
lm.get("answer")
