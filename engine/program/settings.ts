import { check, fail, type Rules } from "../grammar/options.ts"
import { isPlainObject } from "../grammar/parts.ts"

/** Checks the options of something that is no grammar. As with grammars, a misspelt name is an error. */
export function checkSettings(owner: string, settings: unknown, rules: Rules): void {
  const names = Object.keys(rules).join(", ")
  if (!isPlainObject(settings)) fail(`The options of ${owner}() must be an object. It has ${names}.`)
  for (const [key, value] of Object.entries(settings)) {
    if (!Object.hasOwn(rules, key)) fail(`${owner}() has no option "${key}". It has ${names}.`)
    if (value !== undefined) check(value, rules[key], `The ${key} of ${owner}()`)
  }
}
