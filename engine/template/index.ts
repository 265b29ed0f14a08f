export { inputsOf } from "./analyze.ts"
export { runTemplate } from "./run.ts"
