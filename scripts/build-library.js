// Compiles the library and the command into dist/lib, one module for each source file.
import { execSync } from "node:child_process"
import { chmodSync, rmSync } from "node:fs"

rmSync("dist/lib", { recursive: true, force: true })
execSync("tsc -p tsconfig.library.json", { stdio: "inherit" })
chmodSync("dist/lib/cli/bin.js", 0o755)
