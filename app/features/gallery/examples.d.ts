declare module "virtual:examples" {
  /** The notebooks in public/examples. `name` is a file's, without its ending. */
  export const EXAMPLES: { name: string; title: string; summary: string; recorded: boolean }[]
}
