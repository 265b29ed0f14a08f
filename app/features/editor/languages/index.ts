import type { CellKind } from "../../../../engine/notebook/index.ts"
import { handlebars } from "./handlebars.ts"
import type { Language } from "./language.ts"
import { markdown } from "./markdown.ts"
import { typescript } from "./typescript.ts"

export const LANGUAGES: Record<CellKind, Language> = { code: typescript, markdown, handlebars }
