// A real MediaWiki on loopback, from Debian's package. The package is unpacked into the cache, not installed, since
// installing it would bring in a web server and start it.
import { execFileSync, execSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { cacheFolder } from "../../cli/disk.ts"
import { ARTICLES } from "./articles.ts"

export interface MediaWiki {
  apiUrl: string
  close(): Promise<void>
}

const PHP_PACKAGES = ["php-cli", "php-intl", "php-mbstring", "php-sqlite3", "php-xml"]
const PHP_MODULES = ["intl", "mbstring", "pdo_sqlite", "xml"]
const UNPACKED = cacheFolder("mediawiki-1")
const SOURCE = join(UNPACKED, "usr/share/mediawiki")

/** Whether this machine has MediaWiki and PHP, or can be given them. */
export function canRunMediaWiki(): boolean {
  const hasApt = existsSync("/etc/debian_version")
  return hasPhp() ? hasApt || existsSync(SOURCE) : hasApt && isRoot()
}

/** Starts a new wiki that holds `ARTICLES`. */
export async function startMediaWiki(): Promise<MediaWiki> {
  install()
  const folder = mkdtempSync(join(tmpdir(), "espalier-wiki-"))
  const env = { ...process.env, MW_CONFIG_FILE: join(folder, "LocalSettings.php") }
  createWiki(folder, env)

  const server = spawn("php", ["-S", "127.0.0.1:0", "-t", SOURCE], { env, stdio: ["ignore", "ignore", "pipe"] })
  const exited = once(server, "exit")
  const origin = await new Promise<string>((resolve, reject) => {
    let log = ""
    server.stderr.on("data", (chunk: Buffer) => {
      const [address] = /http:\/\/127\.0\.0\.1:\d+(?=\))/.exec((log += chunk.toString())) ?? []
      if (address) resolve(address)
    })
    exited.then(() => reject(new Error(`PHP's server did not start: ${log}`)), reject)
  })
  appendFileSync(env.MW_CONFIG_FILE, `$wgServer = "${origin}";\n`)

  return {
    apiUrl: `${origin}/api.php`,
    async close() {
      server.kill()
      await exited
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

function createWiki(folder: string, env: NodeJS.ProcessEnv): void {
  const maintain = (script: string, ...args: string[]): unknown =>
    execFileSync("php", [join(SOURCE, "maintenance", script), ...args], { env, stdio: "pipe" })

  const database = ["--dbtype=sqlite", `--dbpath=${folder}`, `--confpath=${folder}`]
  const site = ["--server=http://127.0.0.1", "--scriptpath=", `--pass=${crypto.randomUUID()}`, "Test wiki", "Admin"]
  maintain("install.php", ...database, ...site)
  appendFileSync(
    join(folder, "LocalSettings.php"),
    `\n$wgExtensionDirectory = "$IP/extensions-core";
wfLoadExtension("TextExtracts");
$wgCacheDirectory = "${folder}/cache";
$wgJobRunRate = 0;\n`,
  )

  const files = Object.entries(ARTICLES).map(([title, text]) => {
    writeFileSync(join(folder, `${title}.txt`), text)
    return join(folder, `${title}.txt`)
  })
  maintain("importTextFiles.php", ...files)
  maintain("rebuildtextindex.php")
}

function install(): void {
  const run = (command: string, cwd?: string): unknown =>
    execSync(command, { cwd, stdio: "pipe", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } })
  if (hasPhp() && existsSync(SOURCE)) return
  if (isRoot()) run("apt-get update")
  if (!hasPhp()) run(`apt-get install -y --no-install-recommends ${PHP_PACKAGES.join(" ")}`)
  if (existsSync(SOURCE)) return

  mkdirSync(join(UNPACKED, ".."), { recursive: true })
  const staging = mkdtempSync(`${UNPACKED}.`)
  run("apt-get download mediawiki mediawiki-classes", staging)
  run('for package in *.deb; do dpkg-deb -x "$package" . && rm "$package"; done', staging)
  // These lead to the system's folders, which a test must not read or write.
  run("find . -type l -lname '/*' -delete", staging)
  renameSync(staging, UNPACKED)
}

function hasPhp(): boolean {
  const modules = spawnSync("php", ["-m"], { encoding: "utf8" }).stdout?.split("\n") ?? []
  return PHP_MODULES.every((name) => modules.includes(name))
}

function isRoot(): boolean {
  return process.getuid?.() === 0
}
