export { inputsOf, type Use } from "./analyze.ts"
export { runTemplate } from "./run.ts"
