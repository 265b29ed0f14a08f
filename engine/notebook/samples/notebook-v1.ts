// espalier notebook v1
// title: Capitals
// model: HuggingFaceTB/SmolLM2-135M-Instruct

// %% [markdown]
// # Capitals
//
// Où est la capitale ?
// \%% is not a separator here.

// %%
const city: string = input("city", "Oslo")
const text = `
// %%
`

// %% [handlebars] lm
// {{city}} is in {{gen "country" stop="."}}

// %% [escaped]
const unfinished = `
// \%%
