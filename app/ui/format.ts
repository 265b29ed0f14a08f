// Numbers, dates and long text, as the page writes them.
export { clip, formatCount } from "../../engine/text.ts"

export function formatMs(ms: number): string {
  if (ms < 9.95) return `${ms.toFixed(1)} ms`
  if (ms < 999.5) return `${ms.toFixed(0)} ms`
  return `${(ms / 1000).toFixed(1)} s`
}

/** In decimal units, as download sizes are given: "12 kB", "968 MB", "2.3 GB". */
export function formatBytes(bytes: number): string {
  if (bytes >= 999.5e6) return `${(bytes / 1e9).toFixed(1)} GB`
  if (bytes > 999e3) return `${(bytes / 1e6).toFixed(bytes < 9.95e6 ? 1 : 0)} MB`
  return `${Math.ceil(bytes / 1e3)} kB`
}

export function formatDate(time: number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })
}

/** Never rounds to 0% or 100% what is not. */
export function formatPercent(probability: number): string {
  const percent = probability * 100
  if (percent <= 0) return "0%"
  if (percent >= 100 - 1e-6) return "100%"
  if (percent < 0.01) return "<0.01%"
  if (percent >= 99.95) return ">99.9%"
  return `${percent.toFixed(percent < 0.995 ? 2 : 1)}%`
}

export function clipStart(text: string, length: number): string {
  return text.length > length ? `…${text.slice(-length).replace(/^[\udc00-\udfff]/, "")}` : text
}
