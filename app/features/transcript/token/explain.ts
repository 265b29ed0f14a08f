// A module of its own, so that the matcher loads at the first question.
export { explain } from "../../../../engine/run/index.ts"
