import "./styles/base.css"
import { StrictMode } from "react"
import { createRoot } from "react-dom/client"
import { bindKeys } from "./commands/bindings.ts"
import { suggestModel } from "./models/index.ts"
import { useNotebook } from "./notebook/store.ts"
import { keepForOffline } from "./offline/register.ts"
import { App } from "./shell/app.tsx"
import { start } from "./shell/start.ts"

useNotebook.subscribe(({ notebook }) => suggestModel(notebook.model))
bindKeys()
void start().finally(keepForOffline)

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
)
