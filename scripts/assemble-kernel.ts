// Assembles the sampling kernel. Its bytes are kept in the tree, so that no bundler needs a plug-in for them.
import { readFileSync, writeFileSync } from "node:fs"
import wabt from "wabt"

const folder = new URL("../engine/decode/", import.meta.url)
const source = readFileSync(new URL("sample-kernel.wat", folder), "utf8")
const { buffer } = (await wabt()).parseWat("sample-kernel.wat", source).toBinary({})
writeFileSync(
  new URL("sample-kernel-bytes.ts", folder),
  `// Made from sample-kernel.wat by \`npm run kernel\`.
export const KERNEL_BASE64 =
  "${Buffer.from(buffer).toString("base64")}"
`,
)
