// What an embedded recording and the page around it agree on. Published posts depend on all of it.

/** The frame sends this to its parent whenever its content's height changes. */
export interface HeightMessage {
  espalierHeight: number
}

const RESIZE_SCRIPT =
  'addEventListener("message", (e) => document.querySelectorAll("iframe").forEach((f) => { ' +
  "if (f.contentWindow === e.source && e.data?.espalierHeight) f.height = e.data.espalierHeight }))"

/** `link` is a link's fragment. `cell` counts from 1; without it the whole notebook shows. */
export function embedAddress(link: string, cell?: number): string {
  return `${new URL("embed.html", location.href).href}#${link}${cell ? `&cell=${cell}` : ""}`
}

export function parseEmbedFragment(fragment: string): { link: string; cell?: number } {
  const [field, cell] = /&(?:amp;)*cell=(\d+)/.exec(fragment) ?? []
  return field ? { link: fragment.replace(field, ""), cell: Number(cell) } : { link: fragment }
}

/** `height` holds where a site strips the script. */
export function embedHtml(address: string, title: string, height: number): string {
  const quoted = (text: string): string =>
    `"${text.replace(/[&"<>]/g, (mark) => (mark === "&" ? "&amp;" : `&#${mark.charCodeAt(0)};`))}"`
  const attributes = `title=${quoted(title)} width="100%" height="${height}" style="border: 0" loading="lazy"`
  return `<script>${RESIZE_SCRIPT}</script>\n<iframe ${attributes} src=${quoted(address)}></iframe>\n`
}
