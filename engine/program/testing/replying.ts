import { scripted, toyTokenizer, type ScriptedBackend } from "../../testing/scripted.ts"

/**
 * A model that wants its nth assistant turn to read as the nth of `replies`, or the last of them. It goes by position
 * in the turn, so where a grammar makes it deviate it carries on from the next character.
 */
export function replying(replies: string[], contextLength = 8192): ScriptedBackend {
  return scripted(
    toyTokenizer(),
    (text) => {
      const turns = text.split("<|im_start|>assistant\n").slice(1)
      return replies[Math.min(turns.length, replies.length) - 1].slice(turns.at(-1)!.length)
    },
    contextLength,
  )
}
