import type { Route } from "../route.ts"

interface Traits {
  hybrid?: boolean
  /** Tokens past this many in one call are fed onto the cache that the first have made. */
  passTokens?: number
  /** Several tokens fed onto a cache spoil it. */
  badBatches?: boolean
  /** A rollback spoils the cache. */
  badRollback?: boolean
}

/** Scores that depend on every token of the context. */
export function scoresAfter(context: readonly number[]): Float32Array {
  const hash = context.reduce((sum, id) => (sum * 31 + id + 1) % 1_000_003, 7)
  return Float32Array.from({ length: 50 }, (_, id) => Math.sin(hash * (id + 1)))
}

export function fakeRoute({ hybrid, passTokens = Infinity, badBatches, badRollback }: Traits = {}): Route & {
  fed: number[][]
  firstFeed: Promise<void>
} {
  let cache: number[] = []
  let onFeed: () => void
  const fed: number[][] = []
  function pop(count: number): void {
    cache.length -= count
    if (badRollback) cache[0]++
  }
  return {
    fed,
    firstFeed: new Promise((resolve) => (onFeed = resolve)),
    async feed(ids, onSubmitted) {
      const ontoCache = cache.length > 0 ? ids.length : ids.length - passTokens
      fed.push(ids)
      cache.push(...ids)
      if (badBatches && ontoCache > 1) cache[0]++
      onSubmitted?.()
      onFeed()
      await Promise.resolve()
      return scoresAfter(cache)
    },
    pop: hybrid ? undefined : pop,
    reset: async () => void (cache = []),
  }
}
