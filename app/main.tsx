import "./ui/base.css"
import { options } from "preact"
import { createRoot } from "react-dom/client"
import { App } from "./shell/app.tsx"
import { bindKeys } from "./shell/bindings.ts"
import { keepForOffline } from "./shell/offline/register.ts"
import { start } from "./shell/start.ts"
import { suggestModel } from "./stores/models/store.ts"
import { useNotebook } from "./stores/notebook/store.ts"
import { isLink } from "./stores/storage/link.ts"
import { guardDoubleClicks } from "./ui/pointer.ts"

// Our fonts would add half again to what a newcomer loads to read a link. By the next visit they have been kept.
const isFirstVisitByLink = isLink(location.hash.slice(1)) && !navigator.serviceWorker?.controller
document.documentElement.toggleAttribute("data-system-fonts", isFirstVisitByLink)

// Preact runs effects only after a paint, and a component subscribes to its stores in one. Until then a new cell would
// miss the next key, and what was typed after it would be lost.
options.requestAnimationFrame = (runEffects) => queueMicrotask(runEffects)

useNotebook.subscribe(({ notebook }) => suggestModel(notebook.model))
bindKeys()
guardDoubleClicks()
void start().finally(keepForOffline)

createRoot(document.getElementById("root")!).render(<App />)
