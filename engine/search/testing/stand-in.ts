import { onTestFinished, vi } from "vitest"

/** Answers every `fetch` of the current test, and returns the list of those made. */
export function standIn(answer: (request: Request) => Response | Promise<Response>): Request[] {
  const requests: Request[] = []
  vi.stubGlobal("fetch", async (url: URL | string, init: RequestInit) => {
    requests.push(new Request(url, init))
    return answer(requests[requests.length - 1])
  })
  onTestFinished(() => void vi.unstubAllGlobals())
  return requests
}

/** MediaWiki's reply for these titles, best first. Like the real one, it does not list them in that order. */
export function wikiReply(...titles: string[]): object {
  const pages = titles.map((title, index) => ({
    index: index + 1,
    title,
    fullurl: `https://wiki.test/${title}`,
    extract: `About ${title}.`,
  }))
  return { batchcomplete: true, ...(pages.length > 0 && { query: { pages: pages.reverse() } }) }
}
