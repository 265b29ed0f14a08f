// As much of Papa Parse as is used. Its published types bring in Node's and the DOM's, which the engine is without.
declare module "papaparse" {
  interface Step {
    data: string[]
    errors: { code: "MissingQuotes" | "InvalidQuotes" }[]
    /** `cursor` is where the next record starts. */
    meta: { cursor: number }
  }

  interface Config {
    delimiter: string
    newline: "\n"
    /** Quotation marks are text like any other. */
    fastMode?: boolean
    step(step: Step): void
  }

  const Papa: {
    parse(text: string, config: Config): void
    unparse(rows: unknown[][], config: { escapeFormulae: RegExp }): string
  }
  export default Papa
}
