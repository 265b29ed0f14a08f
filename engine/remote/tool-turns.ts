// Tool use on a server, through its own `tools`. It does not say how its model spells a call, so the text of one is
// `name(arguments)`, and as it may not constrain them, calls are checked when they arrive.
import { rounded } from "../decode/sampler.ts"
import { bytesOf } from "../decode/symbols.ts"
import { withoutCaptures } from "../decode/tool-turns.ts"
import { EspalierError } from "../errors.ts"
import { parseExact, stringifyExact } from "../grammar/exact-json.ts"
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import { isPlainObject, toSequence } from "../grammar/parts.ts"
import { parseJson } from "../json.ts"
import { compile } from "../matcher/parser/compile.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { callId, callsIn, type Message, type ToolCall } from "../program/messages.ts"
import { AppendError, type AppendRequest, type RunOptions } from "../program/runner.ts"
import {
  asFunction,
  callable,
  INPUT_KEY,
  MAX_CALLS,
  takesObject,
  toolUseIn,
  type ToolDefinition,
} from "../program/tool-use.ts"
import { emptyAppend, type Appended } from "../program/trace.ts"
import { abilitiesOf, checkAbilities } from "./abilities.ts"
import { StreamedAnswer } from "./answer.ts"
import { MAX_TOKENS_PER_REQUEST, RemoteAppend } from "./append.ts"
import type { TokenBudget } from "./budget.ts"
import { complete, NoRoomToReason } from "./completion.ts"
import type { RequestQueue } from "./queue.ts"
import type { CompletionRequest, Server } from "./server.ts"

interface ServerConnection {
  server: Server
  budget: TokenBudget
  queue: RequestQueue
}

/** Any append on a server. */
export async function appendOnServer(
  to: ServerConnection,
  request: AppendRequest,
  options: RunOptions,
): Promise<Appended> {
  const { tools, choice, message } = request
  const can = abilitiesOf(to.server)
  if ((tools ?? message) && !can.tools) {
    throw new EspalierError("unsupported", `${can.label} has no format for tool calls. Use react(), which needs none.`)
  }
  // A grammar that cannot be checked is refused before the first request.
  for (const tool of tools ?? []) parserOf(tool.parameters)
  if (tools) return emptyAppend({ tools })
  if (choice) return new ServerReply(to, request, options).run()
  const grammar = message ? toSequence([message.content, textOfCalls(message)]) : request.grammar
  const segment = await new RemoteAppend(to.server, to.budget, { ...request, grammar }, options).run(to.queue)
  return message ? { ...segment, message } : segment
}

/** A turn in which the model may call tools. It is one request, which starts again if it fails midway. */
class ServerReply {
  readonly #to: ServerConnection
  readonly #request: AppendRequest
  readonly #options: RunOptions
  readonly #completion: CompletionRequest
  readonly #started = performance.now()
  readonly #stats = emptyAppend().stats
  #answer: StreamedAnswer
  #calls: ToolCall[] = []
  #shownTokens = 0

  constructor(to: ServerConnection, request: AppendRequest, options: RunOptions) {
    const { context, grammar, choice, sampling, replay } = request
    const turns = [...context.turns, { role: "assistant", content: "" } as const]
    checkAbilities(abilitiesOf(to.server), turns, grammar, sampling)
    if (replay) throw new EspalierError("unsupported", "A server cannot branch in a turn that may call tools.")
    this.#to = to
    this.#request = request
    this.#options = options
    this.#answer = new StreamedAnswer(grammar)
    this.#completion = {
      turns,
      tools: { list: context.tools!.map(asFunction), choice: choice! },
      // The answer's own limit is counted here. This one is for the calls too.
      maxTokens: Math.max(MAX_TOKENS_PER_REQUEST, childrenOf(grammar)[0].maxTokens ?? 0),
      sampling: { ...sampling, ...this.#answer.cursor.sampling() },
    }
  }

  async run(): Promise<Appended> {
    const { queue } = this.#to
    try {
      await queue.run((signal) => queue.retry(() => this.#receive(signal), signal), this.#options.signal)
      const { choice } = this.#request
      if (this.#calls.length > 0) return this.#withCalls()
      const answer = this.#segment({ failed: false })
      if (choice === "auto" || choice === "none") return answer
      throw missingCall(answer)
    } catch (error) {
      throw new AppendError(error, this.#segment({ failed: true }))
    }
  }

  async #receive(signal?: AbortSignal): Promise<void> {
    if (this.#shownTokens > 0) this.#options.onTokens?.({ retract: this.#shownTokens, tokens: [] })
    this.#shownTokens = 0
    const answer = (this.#answer = new StreamedAnswer(this.#request.grammar))
    try {
      for await (const event of complete(this.#to.server, this.#to.budget, this.#completion, signal)) {
        if (!answer.hasChoice) return
        if ("text" in event) {
          this.#stats.firstTokenMs ??= this.#elapsed()
          this.#stats.forwardPasses++
          answer.take(event)
          this.#showTokens()
        } else if (event.calls && event.finish === "length") {
          throw new EspalierError("max-tokens", "The server's tool call was too long to finish.")
        } else {
          this.#calls = this.#request.choice === "none" ? [] : (event.calls?.slice(0, MAX_CALLS) ?? [])
          if (this.#calls.length === 0) answer.end(event.finish)
        }
      }
    } catch (error) {
      if (!(error instanceof NoRoomToReason)) throw error
      await this.#receive(signal)
    }
  }

  #withCalls(): Appended {
    const { context, choice } = this.#request
    const tools = callable(context.tools!, choice!)
    const earlier = callsIn(context.turns.map(({ message }) => message)).length
    const invalidCalls = this.#calls.flatMap((call, index) => {
      const problem = problemWith(call, tools)
      return problem ? { index, problem } : []
    })
    const tool_calls = this.#calls.map(({ id, type, function: { name, arguments: args } }, index): ToolCall => {
      // The call goes back to the server, which would refuse arguments that are no object.
      const written = isPlainObject(parseJson(args)) ? args : "{}"
      return { id: id || callId(earlier + index), type, function: { name, arguments: written } }
    })
    const message: Message = { role: "assistant", content: this.#segment({ failed: false }).text, tool_calls }
    this.#answer.buffer.writeText(textOfCalls(message), "generated")
    this.#answer.buffer.tokenize()
    const segment = withoutCaptures(this.#segment({ failed: true }))
    return { ...segment, message, ...(invalidCalls.length > 0 && { invalidCalls }) }
  }

  #showTokens(): void {
    const delta = this.#answer.recorder.delta()
    if (!delta) return
    this.#shownTokens += delta.tokens.length - delta.retract
    this.#options.onTokens?.(delta)
  }

  #segment(outcome: { failed: boolean }): Appended {
    this.#showTokens()
    const { role, grammar } = this.#request
    const { recorder, cursor, start } = this.#answer
    const stats = { ...this.#stats, ms: this.#elapsed() }
    return emptyAppend({
      role,
      grammar,
      ...toolUseIn(this.#request),
      ...recorder.record(cursor.spans(outcome), start),
      loose: [],
      stats,
    })
  }

  #elapsed(): number {
    return rounded(performance.now() - this.#started, 1)
  }
}

/** llama.cpp lets a model write before a call that is required, so the limit on an answer can come first. */
function missingCall({ spans }: Appended): EspalierError {
  if (!spans.some(({ finish }) => finish === "length")) {
    return new EspalierError("model", "The model answered in words, though it was told to call a tool.")
  }
  return new EspalierError(
    "max-tokens",
    "The model used up maxTokens on words, before the call that it was told to make.",
  )
}

function textOfCalls({ content, tool_calls = [] }: Message): string {
  const lines = tool_calls.map(({ function: call }) => `\n${call.name}(${call.arguments})`).join("")
  return content ? lines : lines.slice(1)
}

/** In words for the model. */
function problemWith({ function: call }: ToolCall, tools: ToolDefinition[]): string | undefined {
  const tool = tools.find(({ name }) => name === call.name)
  if (!tool) return `There is no tool ${call.name} to call. Use ${tools.map(({ name }) => name).join(" or ")}.`
  if (!isPlainObject(parseJson(call.arguments))) return `The arguments are not a JSON object: ${call.arguments}`
  const args = parseExact(call.arguments) as Record<string, unknown>
  const value = takesObject(tool) ? args : args[INPUT_KEY]
  const input = tool.parameters.kind === "json" ? stringifyExact(value) : value
  if (typeof input !== "string") return `The arguments need "${INPUT_KEY}", as the tool's parameters say.`

  let parse = parserOf(tool.parameters)
  const bytes = bytesOf(input)
  for (const [at, byte] of bytes.entries()) {
    const next = parse.read(byte)
    if (next instanceof Parse) parse = next
    else return `The arguments do not fit the tool's parameters, at the end of: ${excerpt(bytes, at)}`
  }
  return parse.accepted() ? undefined : `The arguments do not fit the tool's parameters: they end too early.`
}

function excerpt(bytes: Uint8Array, at: number): string {
  return new TextDecoder().decode(bytes.subarray(0, at + 1)).slice(-80)
}

/** For JSON, it takes whatever is valid under the schema, once that is written compactly. */
function parserOf(node: GrammarNode): Parse {
  const lenient: GrammarNode =
    node.kind === "json" ? { ...node, whitespace: "compact", extraKeys: true, keyOrder: "any" } : node
  return Parse.of(compile(lenient, () => false))
}
