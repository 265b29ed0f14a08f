import fc from "fast-check"
import { expect, test } from "vitest"
import { createAttachment } from "./attachment.ts"
import { decodeFiles, encodeFiles } from "./encoded.ts"

const attach = (name, content) => createAttachment(name, new Blob([content]))
const sent = async (...call: Parameters<typeof encodeFiles>) => JSON.parse(JSON.stringify(await encodeFiles(...call)))
const bytesOf = async ({ content }) => Buffer.from(await content.arrayBuffer())

test("any content comes back byte for byte", async () => {
  const text = fc.string({ unit: "binary" }).map((each) => Buffer.from(each))
  const law = fc.asyncProperty(fc.oneof(fc.uint8Array(), text), async (bytes) => {
    const [file] = await decodeFiles(await sent([await attach("a", bytes)]))
    expect((await bytesOf(file)).equals(bytes)).toBe(true)
  })
  await fc.assert(law, { examples: [[Buffer.from("\uFEFFa\r\n")], [Buffer.from(`a${"é".repeat(400_000)}`)]] })
})

test("a content is written once, however many notebooks have it", async () => {
  const [written, decoded] = [new Set<string>(), new Map()]
  const lists = [await sent([await attach("a", "same")], written), await sent([await attach("b", "same")], written)]
  expect(JSON.stringify(lists).match(/same/g)).toHaveLength(1)
  await decodeFiles(lists[0], decoded)
  const [file] = await decodeFiles(lists[1], decoded)
  expect([file.name, String(await bytesOf(file))]).toEqual(["b", "same"])
})

test.each([
  ["the content of a has changed", (data) => (data.files[0].slices = ["other"])],
  ["one line", (data) => (data.files[0].name = "a\nb")],
  ["damaged", (data) => (data.files[0].slices = [{ base64: "?" }])],
  ["newer version", (data) => data.version++],
])("files are refused with the words %j", async (words, change) => {
  const data = await sent([await attach("a", "text")])
  change(data)
  await expect(decodeFiles(data)).rejects.toThrow(words)
})
