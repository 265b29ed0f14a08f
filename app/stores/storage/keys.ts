// Where things are in IndexedDB. These names must never change: every kept notebook would vanish.
import { createStore } from "idb-keyval"

export const store = createStore("espalier-notebooks", "records")

export const textKey = (id: string): string => `notebook:${id}`
export const outputsKey = (id: string): string => `outputs:${id}`
export const filesKey = (id: string): string => `files:${id}`
export const contentKey = (hash: string): string => `content:${hash}`

/** The records that the index at `outputsKey` refers to. */
export const partsOf = (id: string): IDBKeyRange => startingWith(`${outputsKey(id)}:`)

export function startingWith(prefix: string): IDBKeyRange {
  return IDBKeyRange.bound(prefix, `${prefix}\uFFFF`)
}

/** A full disk shows only as the transaction aborts, after each of its requests has succeeded. */
export function completion(transaction: IDBTransaction): Promise<void> {
  return new Promise((resolve, reject) => {
    transaction.addEventListener("complete", () => resolve())
    transaction.addEventListener("abort", () => reject(transaction.error ?? new Error("The write was cut short.")))
  })
}
