// A notebook's files, for whatever keeps or shows them.
export {
  areSameFiles,
  createAttachment,
  findFile,
  MAX_FILES,
  totalSize,
  withFile,
  type Attachment,
} from "./attachment.ts"
export { readText, toUtf8 } from "./decode-text.ts"
export { decodeFiles, encodeFiles } from "./encoded.ts"
