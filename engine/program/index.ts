export { addNote, emptyState, idOf, nodesOf, restoreStates } from "./host.ts"
export type { Ranked, RankOptions } from "./rank.ts"
export { PendingState, State, type BlockOptions, type Host, type Message, type Step } from "./state.ts"
