// A few schemas of the kinds that prompts use, each with a value that it accepts.

const record = (properties: Record<string, object>): object => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const string = { type: "string" }

export const SCHEMAS: Record<string, { schema: object; value: unknown }> = {
  order: {
    schema: record({
      order_id: { type: "string", pattern: "^ORD-[0-9]{6}$" },
      placed_on: { type: "string", format: "date" },
      status: { enum: ["pending", "shipped", "delivered", "cancelled"] },
      gift_wrapped: { type: "boolean" },
      items: {
        type: "array",
        minItems: 1,
        items: record({
          product_name: string,
          quantity: { type: "integer", minimum: 1 },
          unit_price: { type: "number" },
        }),
      },
    }),
    value: {
      order_id: "ORD-204817",
      placed_on: "2024-03-18",
      status: "shipped",
      gift_wrapped: false,
      items: [
        { product_name: "Pruning shears", quantity: 1, unit_price: 24.5 },
        { product_name: "Garden twine", quantity: 3, unit_price: 4.25 },
      ],
    },
  },
  review: {
    schema: record({
      summary: { type: "string", maxLength: 200 },
      rating: { type: "integer", minimum: 1, maximum: 5 },
      topics: { type: "array", items: { type: "string", minLength: 2, maxLength: 24 }, maxItems: 5 },
    }),
    value: {
      summary: "The frame went up in an afternoon and has held two pear trees through a winter of storms.",
      rating: 4,
      topics: ["assembly", "strength", "weather"],
    },
  },
  call: {
    schema: {
      anyOf: [
        record({ tool: { const: "search" }, query: string, count: { type: "integer" } }),
        record({ tool: { const: "calculate" }, expression: string }),
        record({ tool: { const: "answer" }, text: string, sources: { type: "array", items: string } }),
      ],
    },
    value: {
      tool: "answer",
      text: 'Prune in "late summer", once growth slows.\nTie in new shoots.',
      sources: ["1", "3"],
    },
  },
  outline: {
    schema: {
      type: "object",
      properties: { title: string, sections: { type: "array", items: { $ref: "#" } } },
      required: ["title"],
    },
    value: {
      title: "Training fruit trees",
      sections: [
        { title: "Forms", sections: [{ title: "Cordon" }, { title: "Fan" }, { title: "Palmette à la Verrier" }] },
        { title: "Pruning", sections: [], pages: 12 },
      ],
    },
  },
}
