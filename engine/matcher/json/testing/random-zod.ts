import fc from "fast-check"
import { z } from "zod"
import * as mini from "zod/mini"

const text = z.string()
const FORMATS = (
  [
    [z.email(), z.email({ pattern: z.regexes.unicodeEmail }), z.guid(), z.uuid(), z.uuidv7(), z.emoji(), z.nanoid()],
    [z.cuid2(), z.ulid(), z.xid(), z.ksuid(), z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6(), z.mac(), z.e164(), z.hex()],
    [z.base64(), z.base64url(), z.hostname(), z.hash("md5"), z.iso.date(), z.iso.time(), z.iso.duration()],
    [z.iso.datetime(), z.iso.datetime({ local: true, offset: true }), z.stringFormat("date", /^x+$/i)],
    [
      z.url(),
      z.httpUrl(),
      z.url().startsWith("h").max(40),
      z.url({ protocol: /^(wss?|file)$/ }),
      z.url({ hostname: /a.b$/ }),
    ],
  ] as z.core.$ZodType[][]
).flat()
const REGEXES = [
  /^[a-b]+$/i,
  /^[^a]{2}$/i,
  /^.{2,3}$/,
  /^a.$/s,
  /^b.*$|a/m,
  /b/y,
  /^\p{Lu}k$/iu,
  /^[\w--\d]+$/v,
  /^[\w-.]\/\S$/,
]
const STRINGS = (
  [
    [text, text.min(2).max(4), text.includes("a", { position: 1 }), text.endsWith("."), text.lowercase()],
    [text.trim().min(1), text.trim().length(3), text.toLowerCase().regex(/^[^a]+$/), text.toUpperCase().max(2)],
    [text.normalize("NFD").max(2), text.slugify().min(2), text.trim().toLowerCase().pipe(z.email())],
    [
      z.templateLiteral([z.int(), "-", text.max(2)]),
      z.stringbool(),
      mini.string().check(mini.trim(), mini.minLength(2)),
    ],
  ] as z.core.$ZodType[][]
).flat()
const NUMBERS = [
  z.number(),
  z.int().gt(0).lt(4),
  z.float32(),
  z.uint32(),
  z.number().multipleOf(0.1),
  z.number().positive().max(Infinity),
]
const OTHERS = (
  [
    [z.boolean(), z.null(), z.any(), z.json(), z.enum(["a", "b"]), z.literal([1, "a", null]), z.coerce.number()],
    [text.pipe(z.coerce.number<string>().min(-12).max(305)), text.transform((value) => value.length)],
  ] as z.core.$ZodType[][]
).flat()

/** Each can be enforced. */
export const LEAVES: z.core.$ZodType[] = [
  ...FORMATS,
  ...REGEXES.map((regex) => text.regex(regex)),
  ...STRINGS,
  ...NUMBERS,
  ...OTHERS,
]

const keys = fc.constantFrom<z.core.$ZodRecordKey>(
  text,
  text.regex(/^a/i),
  text.trim().min(1),
  z.enum(["a", "b"]),
  z.literal([1, 2]),
  z.int().min(2),
)

export const randomZod = fc.letrec<Record<"any" | "object" | "array", z.core.$ZodType>>((tie) => {
  const any = tie("any")
  const one = (wrap: (inner: z.core.$ZodType) => z.core.$ZodType) => any.map(wrap)
  const joined = (side: fc.Arbitrary<z.core.$ZodType>) =>
    fc
      .tuple(side, side, fc.nat(3))
      .map(([a, b, how]) => [z.intersection(a, b), z.pipe(a, b), z.union([a, b]), z.xor([a, b])][how])
  const shape = fc.dictionary(fc.constantFrom("a", "b", "valueOf"), any, { maxKeys: 2 })
  return {
    object: fc.oneof(
      shape.map((fields) => z.object(fields)),
      shape.map((fields) => z.strictObject(fields)),
      fc.tuple(shape, any).map(([fields, rest]) => z.object(fields).catchall(rest)),
      fc
        .tuple(keys, any, fc.constantFrom(z.record, z.partialRecord, z.looseRecord))
        .map(([key, value, make]) => (make as typeof z.record)(key, value)),
    ),
    array: fc.oneof(
      one((item) => z.array(item).max(2)),
      fc.tuple(any, any).map(([first, second]) => z.tuple([first, second])),
      fc.tuple(any, any).map(([first, rest]) => z.tuple([first], rest)),
    ),
    any: fc.oneof(
      { maxDepth: 3 },
      {
        weight: 4,
        arbitrary: fc.oneof(
          ...[LEAVES, STRINGS, NUMBERS, OTHERS].map((some) => fc.constantFrom<z.core.$ZodType>(...some)),
        ),
      },
      tie("object"),
      tie("array"),
      joined(any),
      { weight: 2, arbitrary: joined(tie("object")) },
      joined(tie("array")),
      fc.oneof(
        one(z.optional),
        one(z.nullable),
        one(z.readonly),
        one((inner) => z.lazy(() => inner).describe("Said")),
        one((inner) => z.nullable(inner).default(null)),
        one((inner) => z.nullable(inner).catch(null)),
      ),
    ),
  }
}).any
