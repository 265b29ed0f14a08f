import "./markdown.css"
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked"
import { createElement, Fragment, memo, type ReactNode } from "react"
import { Highlighted } from "../editor/highlighted.tsx"
import { LANGUAGES } from "../editor/languages/index.ts"
import { decodeEntities, safeAddress } from "./text.ts"

/** Some Markdown takes quadratic time to read, so a longer cell is shown as it is written. */
const LONGEST = 50_000
/** Of quotes, lists and emphasis within one another. Thousands of levels would crash the page. */
const DEEPEST = 64

/**
 * Markdown that is inert by construction: tokens become elements and text, never HTML. Raw HTML is shown as text,
 * and an image that would be fetched becomes a link to it.
 */
export const Markdown = memo(function Markdown({ source }: { source: string }): ReactNode {
  return <div className="prose">{renderSource(source)}</div>
})

function renderSource(source: string): ReactNode {
  try {
    const tokens = source.length <= LONGEST && Lexer.lex(source)
    if (tokens && fitsWithin(DEEPEST, tokens)) return render(tokens)
  } catch {
    // Nested too deeply for the stack.
  }
  return <p className="prose-raw">{source}</p>
}

function fitsWithin(levels: number, tokens: Tokens.Generic[]): boolean {
  return tokens.every((token) => {
    const children: Token[] = token.tokens ?? token.items ?? token.header?.concat(...token.rows) ?? []
    return levels > 0 && fitsWithin(levels - 1, children)
  })
}

function render(tokens: Token[]): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{renderToken(token as MarkedToken)}</Fragment>)
}

function renderToken(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "heading":
      // The notebook's title is the page's first level.
      return createElement(`h${Math.max(2, token.depth)}`, { "data-depth": token.depth }, render(token.tokens))
    case "paragraph":
      return <p>{render(token.tokens)}</p>
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, render(token.tokens))
    case "br":
    case "hr":
      return createElement(token.type)
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{render(token.items)}</ol> : <ul>{render(token.items)}</ul>
    case "list_item":
      return <li>{render(token.tokens)}</li>
    case "checkbox":
      return token.checked ? "☑ " : "☐ "
    case "table":
      return <Table table={token} />
    case "code":
      return <CodeBlock block={token} />
    case "codespan":
      return <code>{token.text}</code>
    case "link":
      return <Link to={token.href}>{render(token.tokens)}</Link>
    case "image":
      if (/^data:image\/(png|jpeg|gif|webp);/.test(token.href)) return <img src={token.href} alt={token.text} />
      return <Link to={token.href}>{token.text || token.href} (image)</Link>
    case "html":
      return token.block ? <p className="prose-raw">{token.text}</p> : token.text
    case "text":
      return token.tokens ? render(token.tokens) : decodeEntities(token.text)
    case "escape":
      return token.text
    case "space":
    case "def":
      return null
  }
}

function Link({ to, children }: { to: string; children: ReactNode }): ReactNode {
  const href = safeAddress(to)
  if (!href) return children
  return (
    <a href={href} target={href.startsWith("#") ? undefined : "_blank"} rel="noopener noreferrer">
      {children}
    </a>
  )
}

function CodeBlock({ block: { lang = "", text } }: { block: Tokens.Code }): ReactNode {
  const name = /^(js|javascript)$/.test(lang) ? "ts" : lang
  const language = Object.values(LANGUAGES).find(({ id, extension }) => name === id || name === extension)
  return <pre>{language ? <Highlighted source={text} syntax={language.syntax} /> : text}</pre>
}

function Table({ table }: { table: Tokens.Table }): ReactNode {
  const renderRow = (row: Tokens.TableCell[]): ReactNode =>
    row.map(({ header, align, tokens }, key) =>
      createElement(header ? "th" : "td", { key, style: { textAlign: align } }, render(tokens)),
    )
  return (
    <table>
      <thead>
        <tr>{renderRow(table.header)}</tr>
      </thead>
      <tbody>
        {table.rows.map((row, index) => (
          <tr key={index}>{renderRow(row)}</tr>
        ))}
      </tbody>
    </table>
  )
}
