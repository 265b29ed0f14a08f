import { createHash } from "node:crypto"
import type { Plugin } from "vite"

/** Cross-origin isolation gives the CPU back end its threads. The app also runs without it. */
const HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "X-Content-Type-Options": "nosniff",
  // The page's own tag does not reach its workers.
  "Referrer-Policy": "no-referrer",
}

const POLICY = {
  "default-src": ["'none'"],
  "script-src": ["'self'", "'wasm-unsafe-eval'"],
  // Monaco writes style elements.
  "style-src": ["'self'", "'unsafe-inline'"],
  "img-src": ["'self'", "data:", "blob:"],
  "font-src": ["'self'", "data:"],
  "worker-src": ["'self'", "blob:"],
  "frame-src": ["'self'"],
  "manifest-src": ["'self'"],
  // Model mirrors and remote models are at addresses that the user sets.
  "connect-src": ["'self'", "https:", "http://localhost:*", "http://127.0.0.1:*", "blob:", "data:"],
  "base-uri": ["'none'"],
  "form-action": ["'none'"],
}

const POLICIES: Record<string, typeof POLICY> = {
  "/index.html": POLICY,
  // An embedded recording has no cell to run and no model to fetch.
  "/embed.html": { ...POLICY, "worker-src": ["'none'"], "frame-src": ["'none'"], "connect-src": ["'self'"] },
}

/**
 * The same headers and content security policy in development, preview and deployment. The policy is a tag in the
 * page: so it holds on any static host, and leaves alone the sandbox's frame, which has a policy of its own.
 */
export function security(): Plugin {
  return {
    name: "espalier:security",
    config: () => ({ server: { headers: HEADERS }, preview: { headers: HEADERS } }),
    transformIndexHtml: {
      order: "post",
      handler(html, { path }) {
        if (!(path in POLICIES)) return html
        const tag = `<meta http-equiv="Content-Security-Policy" content="${policyFor(html, POLICIES[path])}" />`
        return html.replace("<head>", `<head>\n    ${tag}`)
      },
    },
    generateBundle() {
      // The form that Cloudflare and Netlify read.
      const lines = Object.entries(HEADERS).map(([name, value]) => `  ${name}: ${value}\n`)
      this.emitFile({ type: "asset", fileName: "_headers", source: `/*\n${lines.join("")}` })
    },
  }
}

/** Inline scripts are allowed by hash. The only one is hot reloading's, in development. */
function policyFor(html: string, policy: typeof POLICY): string {
  const hashes = Array.from(
    html.matchAll(/<script type="module">(.+?)<\/script>/gs),
    ([, script]) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`,
  )
  return Object.entries({ ...policy, "script-src": [...policy["script-src"], ...hashes] })
    .map(([directive, sources]) => `${directive} ${sources.join(" ")}`)
    .join("; ")
}
