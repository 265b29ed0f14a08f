export { bytesOf, characterBoundary as wholeUpTo, characterLength, fromHex, textOf } from "./symbols.ts"
