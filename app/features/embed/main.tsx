// embed.html: a link's recording, for a frame in someone's page. It runs nothing and touches no storage, so of the
// stores it may import only the reader of links.
import "../../ui/base.css"
import { createRoot } from "react-dom/client"
import { messageOf } from "../../../engine/run/index.ts"
import { readLink } from "../../stores/storage/link.ts"
import { Alert } from "../../ui/alert.tsx"
import { Boundary } from "../../ui/boundary.tsx"
import { EmbeddedNotebook } from "./embedded-notebook.tsx"
import { parseEmbedFragment, type HeightMessage } from "./frame.ts"

const container = document.getElementById("root")!
const { link, cell } = parseEmbedFragment(location.hash.slice(1))
void readLink(link)
  .then(
    (contents) => <EmbeddedNotebook contents={contents} only={cell} address={`./#${link}`} />,
    (error: unknown) => <Alert tone="danger">{messageOf(error)}</Alert>,
  )
  .then((content) => createRoot(container).render(<Boundary what="This recording">{content}</Boundary>))

new ResizeObserver(() => {
  const message: HeightMessage = { espalierHeight: Math.ceil(container.getBoundingClientRect().height) }
  if (message.espalierHeight > 0) parent.postMessage(message, "*")
}).observe(container)
addEventListener("hashchange", () => location.reload())
