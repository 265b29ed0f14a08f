/** Browsers fill in few of these fields, and older ones give no `info` at all. */
export function describeAdapter(info: GPUAdapterInfo | undefined): string {
  return (
    [info?.vendor, info?.architecture, info?.device, info?.description].filter(Boolean).join(", ") || "Not described"
  )
}
