export { gbnf } from "./gbnf.ts"
export { lark } from "./lark.ts"
