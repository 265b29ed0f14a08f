// Finds promises and pending states that are used as if they were their values. Much of that is legal TypeScript.
import {
  typescript as ts,
  type Node,
  type TypeChecker,
} from "monaco-editor/languages/features/typescript/lib/typescriptServices"

export interface MissingAwait {
  start: number
  length: number
  /** Where the use of it ends, such as that of `.map`. */
  end: number
  message: string
}

/** They take anything, and make nothing of a promise. */
const READS_ANYTHING = /^(String|Number|Boolean|(JSON|Object|console)\.\w+)$/
const READING_OPERATOR = /^([-+*/%<>]=?|\*\*|in)$/

/** Looks at the statements that start before `end`. */
export function findMissingAwaits(file: Node, end: number, checker: TypeChecker): MissingAwait[] {
  const statements = file.statements!.filter((statement) => statement.getStart() < end)
  const found: MissingAwait[] = []

  function check(node: Node, use: Node, member?: string): void {
    const type = checker.getTypeAtLocation(node)
    if (!type.getProperty("then") || (member && checker.getPropertyOfType(type, member))) return
    const what = type.symbol?.name === "PendingState" ? "This state is pending" : "This is a promise"
    found.push({
      start: node.getStart(),
      length: node.getWidth(),
      end: use.end,
      message: `${what}. Did you forget await?`,
    })
  }

  function visit(node: Node): void {
    for (const operand of operandsRead(node)) check(operand, operand)
    if (ts.isPropertyAccessExpression(node)) {
      const member = node.name!.text!
      const value = checker.getAwaitedType(checker.getTypeAtLocation(node.expression!))
      if (value && checker.getPropertyOfType(checker.getApparentType(value), member))
        check(node.expression!, node, member)
    }
    // A cell's last expression is awaited for it. Any other pending state that is dropped never runs.
    const isDropped =
      ts.isExpressionStatement(node) && node !== statements.at(-1) && !ts.isBinaryExpression(node.expression!)
    if (isDropped && checker.getTypeAtLocation(node.expression!).symbol?.name === "PendingState")
      check(node.expression!, node)
    node.forEachChild(visit)
  }

  statements.forEach(visit)
  return found
}

/** The expressions whose values `node` looks into. */
function operandsRead(node: Node): Node[] {
  if (ts.isCallExpression(node)) return READS_ANYTHING.test(node.expression!.getText()) ? node.arguments! : []
  if (ts.isBinaryExpression(node))
    return READING_OPERATOR.test(node.operatorToken!.getText()) ? [node.left!, node.right!] : []
  const reads = [ts.isTemplateSpan, ts.isElementAccessExpression, ts.isSpreadAssignment, ts.isForInStatement]
  return reads.some((is) => is(node)) ? [node.expression!] : []
}
