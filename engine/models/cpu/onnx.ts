// Writes ONNX models. The format is a protocol buffer, of which we need a dozen fields:
// https://github.com/onnx/onnx/blob/main/onnx/onnx.proto

/** A dimension is a size, or the name of one that varies between runs. */
export type TensorShape = readonly (number | string)[]

/** Whole numbers are written as numbers and lists of them; a float is marked. */
type Attribute = number | readonly number[] | { float: number }

/** Weights lie beside the graph, as ONNX's "external data", which spares the runtime two copies of them. */
export interface OnnxModel {
  graph: Uint8Array
  weights: { path: string; data: Uint8Array }[]
}

/** A graph of float tensors, built node by node. Values are referred to by the names that the methods return. */
export class Graph {
  readonly #fields: Bytes = []
  readonly #weights: OnnxModel["weights"] = []
  #names = 0

  input(name: string, shape: TensorShape): string {
    this.#fields.push(...nested(11, valueInfo(name, shape)))
    return name
  }

  output(name: string, value: string, shape: TensorShape): void {
    this.#node("Identity", [value], [name], {})
    this.#fields.push(...nested(12, valueInfo(name, shape)))
  }

  floats(data: Float32Array, shape: readonly number[] = [data.length]): string {
    const path = this.#name()
    this.#weights.push({ path, data: bytesOf(data) })
    return this.#constant(FLOAT, shape, [...nested(13, [...text(1, "location"), ...text(2, path)]), integer(14, 1)])
  }

  integers(...values: number[]): string {
    return this.#constant(INT64, [values.length], nested(9, [bytesOf(BigInt64Array.from(values, BigInt))]))
  }

  /** Applies an operator with one result. */
  apply(operator: string, inputs: readonly string[], attributes: Record<string, Attribute> = {}): string {
    return this.applyMany(1, operator, inputs, attributes)[0]
  }

  /** Applies an operator with `count` results. One of ONNX Runtime's own is named as in "com.microsoft:QuickGelu". */
  applyMany(
    count: number,
    operator: string,
    inputs: readonly string[],
    attributes: Record<string, Attribute> = {},
  ): string[] {
    const outputs = Array.from({ length: count }, () => this.#name())
    this.#node(operator, inputs, outputs, attributes)
    return outputs
  }

  serialize(): OnnxModel {
    const pieces = [
      integer(1, IR_VERSION),
      ...nested(7, [...text(2, "graph"), ...this.#fields]),
      ...nested(8, [integer(2, OPSET)]),
      ...nested(8, [...text(1, "com.microsoft"), integer(2, 1)]),
    ]
    return { graph: Uint8Array.from(pieces.flatMap((piece) => Array.from(piece))), weights: this.#weights }
  }

  #name(): string {
    return `v${this.#names++}`
  }

  #constant(type: number, shape: readonly number[], content: Bytes): string {
    const name = this.#name()
    const dimensions = shape.map((size) => integer(1, size))
    this.#fields.push(...nested(5, [...dimensions, integer(2, type), ...text(8, name), ...content]))
    return name
  }

  #node(operator: string, inputs: readonly string[], outputs: string[], attributes: Record<string, Attribute>): void {
    const [type, domain = ""] = operator.split(":").reverse()
    const node = [
      ...inputs.flatMap((name) => text(1, name)),
      ...outputs.flatMap((name) => text(2, name)),
      ...text(4, type),
      ...Object.entries(attributes).flatMap(([name, value]) => nested(5, [...text(1, name), ...attribute(value)])),
      ...text(7, domain),
    ]
    this.#fields.push(...nested(1, node))
  }
}

const IR_VERSION = 8
const OPSET = 17
const FLOAT = 1
const INT64 = 7

/** Encoded fields, in pieces. */
type Bytes = ArrayLike<number>[]

function attribute(value: Attribute): Bytes {
  if (typeof value === "number") return [integer(3, value), integer(20, 2)]
  if ("float" in value) return [[(2 << 3) | 5], bytesOf(Float32Array.of(value.float)), integer(20, 1)]
  return [...value.map((item) => integer(8, item)), integer(20, 7)]
}

function valueInfo(name: string, shape: TensorShape): Bytes {
  const dimensions = shape.flatMap((size) => nested(1, typeof size === "number" ? [integer(1, size)] : text(2, size)))
  return [...text(1, name), ...nested(2, nested(1, [integer(1, FLOAT), ...nested(2, dimensions)]))]
}

function integer(field: number, value: number): number[] {
  return [...varint(field << 3), ...varint(value)]
}

function text(field: number, value: string): Bytes {
  return nested(field, [new TextEncoder().encode(value)])
}

function nested(field: number, content: Bytes): Bytes {
  return [[...varint((field << 3) | 2), ...varint(lengthOf(content))], ...content]
}

function varint(value: number): number[] {
  const bytes: number[] = []
  let rest = BigInt.asUintN(64, BigInt(value))
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128)
  return [...bytes, Number(rest)]
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength)
}

function lengthOf(pieces: Bytes): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0)
}
