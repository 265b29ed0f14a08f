// A counted repeat can often split one text in many ways, which differ only in how many rounds each has left.

/** A set of texts, apart from its counts and with them. */
export interface Counts {
  /** The same for sets that differ only in their ranges. */
  form: string
  /** The least and the most rounds that are left of each repeat, in pairs. */
  ranges: readonly number[]
}

/** Whether each range of `wide` holds that of `narrow`, so that of one form it allows all that the other does. */
export function covers(wide: readonly number[], narrow: readonly number[]): boolean {
  for (let at = 0; at < wide.length; at += 2) if (wide[at] > narrow[at] || wide[at + 1] < narrow[at + 1]) return false
  return true
}

/** The ranges that allow just what `a` and `b` do together, if there are such. */
export function joinRanges(a: readonly number[], b: readonly number[]): readonly number[] | undefined {
  if (covers(a, b)) return a
  if (covers(b, a)) return b
  let differing = -1
  for (let at = 0; at < a.length; at += 2) {
    if (a[at] === b[at] && a[at + 1] === b[at + 1]) continue
    if (differing >= 0 || a[at] > b[at + 1] + 1 || b[at] > a[at + 1] + 1) return undefined
    differing = at
  }
  return a.toSpliced(differing, 2, Math.min(a[differing], b[differing]), Math.max(a[differing + 1], b[differing + 1]))
}
