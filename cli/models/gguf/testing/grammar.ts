import { startLlama } from "../llama-cpp.ts"
import { enterProjectWithPeer } from "./peer.ts"

/** Whether llama.cpp's own grammar code takes each text. */
export async function llamaCppVerdicts(grammar: string, texts: string[]): Promise<boolean[]> {
  enterProjectWithPeer()
  const llama = (await startLlama()) as any
  const parser = await llama.createGrammar({ grammar })
  return texts.map((text) => parser._testText(text))
}
