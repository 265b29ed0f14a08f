// espalier notebook v1
// title: Extraction to JSON

// %% [markdown]
// Turn a free-form message into a record that always fits its schema. The keys and the punctuation are forced, so the model spends its time on the values alone.

// %%
const message = input(
  "message",
  "Hello, this is Maria Santos. I would like a table for 4 people on Friday. You can reach me at maria@example.com.",
)

const Booking = z.object({
  name: z.string(),
  guests: z.int().min(1).max(20),
  day: z.enum(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]),
  email: z.email(),
})

const asked = await model
  .system`You extract restaurant bookings from messages.`
  .user`Message: ${message}\n\nExtract the booking as JSON.`

const lm = await asked.assistant(json(Booking, { name: "booking" }))
lm

// %% [markdown]
// The capture is the parsed value, and it needs no repair and no second try.

// %%
const booking = Booking.parse(lm.get("booking"))
booking

// %% [markdown]
// ## Quote, never invent
//
// A schema fixes the shape of a value, not its truth. `substring` goes further: it allows only words that stand in the message, in their order.
//
// A chat-only API cannot run this last cell, which fills in a half-written turn.

// %%
await model
  .user`Message: ${message}\n\nWho wrote the message?`
  .assistant`The message was written by ${substring(message, { name: "writer" })}.`
