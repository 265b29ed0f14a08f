/**
 * Importing a module of the engine has no effect by itself. Told so, the bundler follows each name through the engine's
 * entry modules to where it is defined, and leaves the rest out of that chunk.
 */
export const rolldownOptions = {
  treeshake: { moduleSideEffects: [{ test: /[\\/]engine[\\/][^?]*\.ts$/, sideEffects: false }] },
}
