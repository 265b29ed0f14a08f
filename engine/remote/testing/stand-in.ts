import type { ServerResponse } from "node:http"
import { text } from "node:stream/consumers"
import { listenOnLoopback } from "../../testing/loopback.ts"

/** Tokens to stream before a plain end, or a function that answers in its own way. */
export type ScriptedReply = string[] | ((response: ServerResponse, body: any) => void)

const event = (choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`

export function stream(response: ServerResponse, tokens: string[], finish: string | null = "stop"): void {
  response.setHeader("Content-Type", "text/event-stream")
  for (const token of tokens) {
    const top_logprobs = [token, "other"].map((each, rank) => ({ token: each, logprob: -0.5 - rank }))
    response.write(event({ delta: { content: token }, logprobs: { content: [{ ...top_logprobs[0], top_logprobs }] } }))
  }
  response.end(finish ? `${event({ delta: {}, finish_reason: finish })}data: [DONE]\n\n` : "")
}

/** An OpenAI-compatible server on loopback that gives these replies in turn. `owner` tells which kind it is. */
export async function startStandIn(owner: string, replies: ScriptedReply[] | ((body: any) => ScriptedReply)) {
  const requests: { path: string; authorization?: string; body: any }[] = []
  const { url, close } = await listenOnLoopback((request, response) => {
    response
      .setHeader("Access-Control-Allow-Origin", "*")
      .setHeader("Access-Control-Allow-Headers", "authorization, content-type")
    if (request.method !== "POST") return void response.end(JSON.stringify({ data: [{ id: "big", owned_by: owner }] }))
    void text(request).then((json) => {
      const body = JSON.parse(json)
      const reply = Array.isArray(replies) ? (replies[requests.length] ?? []) : replies(body)
      requests.push({ path: request.url!, authorization: request.headers.authorization, body })
      if (Array.isArray(reply)) stream(response, reply)
      else reply(response, body)
    })
  })
  return { url: `${url}/v1`, requests, close: () => void close() }
}
