import type { SourceText } from "../../grammar/nodes.ts"
import { fail } from "../../grammar/options.ts"
import { MAX_QUERY_LENGTH, type Search, type SearchOptions } from "../../search/query.ts"
import type { Tool } from "./tool.ts"

/** What `index` gives. */
interface Searchable<Options> {
  search(query: string, options?: Options): Promise<SourceText[]>
}

/**
 * A tool that searches an index of your documents, or else Wikipedia or the provider that `options` names.
 * @example await react(model.user(question), { tools: [searchTool(search, { count: 2 }), calculator] })
 * @example searchTool(await index([file("handbook.pdf")]))
 */
export function searchTool(search: Search, options?: SearchOptions): Tool<{ query: string }>
export function searchTool<Options>(documents: Searchable<Options>, options?: Options): Tool<{ query: string }>
export function searchTool(source: Search | Searchable<object>, options: SearchOptions = {}): Tool<{ query: string }> {
  if (typeof source === "function") {
    const where = (options.provider ?? "wikipedia") === "wikipedia" ? "Wikipedia" : "the web"
    return toolFor(`Searches ${where} for a name or a few keywords.`, async (query) => {
      const results = await source(query, { count: 3, ...options })
      return results.map(({ title, snippet }) => `${title}: ${snippet}`)
    })
  }
  if (typeof source?.search !== "function") fail("searchTool() takes search, or an index that has been awaited.")
  return toolFor("Searches the user's documents for a question or a few keywords.", async (query) => {
    const passages = await source.search(query, { count: 3, ...options })
    return passages.map(({ source: name, page, text }) => `${name}${page ? `, page ${page}` : ""}: ${text}`)
  })
}

function toolFor(description: string, find: (query: string) => Promise<string[]>): Tool<{ query: string }> {
  return {
    name: "search",
    description,
    parameters: {
      type: "object",
      properties: { query: { type: "string", minLength: 1, maxLength: MAX_QUERY_LENGTH } },
      required: ["query"],
    },
    run: async ({ query }) => (await find(query)).join("\n") || "No results. Try fewer words.",
  }
}
