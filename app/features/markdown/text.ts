/** A link's address if it leads to the web, to mail or to an example. */
export function safeAddress(address: string): string | undefined {
  return /^(https?:\/\/|mailto:|#example=)/i.test(address) ? address : undefined
}

/** `&amp;` and its kin. Only the entity itself, which cannot hold a tag, goes to the browser's parser. */
export function decodeEntities(text: string): string {
  return text.replace(/&#?\w{1,32};/g, (entity) => {
    const decoder = document.createElement("textarea")
    decoder.innerHTML = entity
    return decoder.value
  })
}
