import type { ReactNode } from "react"
import { messageOf } from "../../../engine/run/index.ts"
import type { Contents } from "../../stores/notebook/contents.ts"
import { MAX_LINK_LENGTH, writeLink } from "../../stores/storage/link.ts"
import { formatCount } from "../../ui/format.ts"

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

/** A link, or why there is none. */
export interface ShareLink {
  address?: string
  fragment?: string
  problem?: string
}

export async function makeLink(contents: Contents): Promise<ShareLink> {
  try {
    const fragment = await writeLink(contents)
    const address = `${location.origin}${location.pathname}#${fragment}`
    if (address.length <= MAX_LINK_LENGTH) return { address, fragment }
    return { problem: `The link would have ${formatCount(address.length, "character")}, more than browsers open.` }
  } catch (error) {
    return { problem: messageOf(error) }
  }
}

export function LoopbackRemark(): ReactNode {
  return (
    LOOPBACK.test(location.hostname) && ` This one opens only on a machine that serves Espalier at ${location.host}.`
  )
}
