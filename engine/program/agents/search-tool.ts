import { MAX_QUERY_LENGTH, type Search, type SearchOptions } from "../../search/query.ts"
import type { Tool } from "./tool.ts"

/**
 * A tool that searches Wikipedia, or the provider that `options` names.
 * @example await react(model.user(question), { tools: [searchTool(search, { count: 2 }), calculator] })
 */
export function searchTool(search: Search, options: SearchOptions = {}): Tool<{ query: string }> {
  const where = (options.provider ?? "wikipedia") === "wikipedia" ? "Wikipedia" : "the web"
  return {
    name: "search",
    description: `Searches ${where} for a name or a few keywords.`,
    parameters: {
      type: "object",
      properties: { query: { type: "string", minLength: 1, maxLength: MAX_QUERY_LENGTH } },
      required: ["query"],
    },
    async run({ query }) {
      const results = await search(query, { count: 3, ...options })
      return results.map(({ title, snippet }) => `${title}: ${snippet}`).join("\n") || "No results. Try fewer words."
    },
  }
}
