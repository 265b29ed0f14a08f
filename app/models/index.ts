export { ModelDialogs } from "./model-dialogs.tsx"
export { ModelPicker, showModelDialog } from "./model-picker.tsx"
export { createModelRunner } from "./runner.ts"
export { currentModelName, suggestModel, useModels } from "./store.ts"
