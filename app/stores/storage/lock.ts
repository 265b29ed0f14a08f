// One tab at a time edits a notebook. Where there are no Web Locks every tab may, and revisions catch a clash.

import type { Work } from "./follower.ts"

/** How long a tab that is asked to hand over gets to save. It may be frozen. */
const HANDOVER_MS = 1500

export interface LockEvents {
  /** The lock came or went, after `acquire` had answered. */
  onChange(held: boolean): void
  /** Another tab is about to take over. */
  beforeHandover(): Promise<void>
  /** The tab that has the lock has saved. */
  onWrite(): void
  /** A tab that lacks the lock has done this, for the one that has it to save. */
  onWork(work: Work): void
}

type TabNotice = "asking" | "saved" | "written" | Work

const nameOf = (id: string): string => `espalier-notebook ${id}`

export class NotebookLock {
  readonly #name: string
  readonly #events: LockEvents
  readonly #channel: BroadcastChannel
  #waiting = new AbortController()
  #unlock: (() => void) | undefined
  #released = false

  constructor(id: string, events: LockEvents) {
    this.#name = nameOf(id)
    this.#events = events
    this.#channel = new BroadcastChannel(this.#name)
    this.#channel.onmessage = async ({ data }: MessageEvent<TabNotice>) => {
      if (data === "written") events.onWrite()
      if (typeof data === "object" && this.#unlock) events.onWork(data)
      if (data !== "asking" || !this.#unlock) return
      await events.beforeHandover()
      this.tell("saved")
    }
  }

  get isHeld(): boolean {
    return this.#unlock !== undefined
  }

  /** Whether this tab has it now. If not, it will when the other tab lets go. */
  async acquire(): Promise<boolean> {
    const held = await this.#request({ ifAvailable: true })
    if (!held) this.#wait()
    return held
  }

  /** Tells the other tabs that have this notebook open. */
  tell(notice: TabNotice): void {
    if (!this.#released) this.#channel.postMessage(notice)
  }

  async takeOver(): Promise<void> {
    await new Promise((resolve) => {
      this.#channel.addEventListener("message", ({ data }) => data === "saved" && resolve(data))
      this.tell("asking")
      setTimeout(resolve, HANDOVER_MS)
    })
    if (this.#unlock || this.#released) return
    this.#waiting.abort()
    if (await this.#request({ steal: true })) this.#events.onChange(true)
  }

  release(): void {
    this.#released = true
    this.#waiting.abort()
    this.#unlock?.()
    this.#channel.close()
  }

  #wait(): void {
    this.#waiting = new AbortController()
    void this.#request({ signal: this.#waiting.signal }).then((held) => held && this.#events.onChange(true))
  }

  #request(options: LockOptions): Promise<boolean> {
    if (!navigator.locks) return Promise.resolve(true)
    return new Promise((resolve) => {
      let granted = false
      const hold = (lock: Lock | null): Promise<void> | undefined => {
        granted = lock !== null && !this.#released
        resolve(granted)
        return granted ? new Promise((unlock) => (this.#unlock = unlock)) : undefined
      }
      navigator.locks.request(this.#name, options, hold).catch((error: Error) => {
        // A browser that blocks storage blocks locks too, and then there is nothing to guard.
        resolve(error.name === "SecurityError")
        if (!granted || this.#released) return
        this.#unlock = undefined
        this.#events.onChange(false)
        this.#wait()
      })
    })
  }
}

export async function isOpenAnywhere(id: string): Promise<boolean> {
  const { held = [] } = (await navigator.locks?.query()) ?? {}
  return held.some(({ name }) => name === nameOf(id))
}
