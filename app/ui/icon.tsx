import type { ReactNode } from "react"

const CIRCLE = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0"

/** Each is one stroked path on a 16 by 16 grid. */
const PATHS = {
  alert: "M8 2.5 14.2 13.3H1.8zM8 6.7v2.8M8 11.4v.1",
  book: "M8 4.5C6.5 3.2 4.5 3 2 3v9.5c2.5 0 4.5.2 6 1.3 1.5-1.1 3.5-1.3 6-1.3V3c-2.5 0-4.5.2-6 1.5v9",
  branch: "M4.5 2v12M4.5 11c0-3.5 7-1.5 7-7.5M9.5 5l2-2 2 2",
  check: "m3 8.5 3.2 3.2L13 4.5",
  "chevron-down": "m4 6 4 4 4-4",
  "chevron-left": "m10 4-4 4 4 4",
  "chevron-right": "m6 4 4 4-4 4",
  chip: "M4 4h8v8H4zM6.5 2v2M9.5 2v2M6.5 12v2M9.5 12v2M2 6.5h2M2 9.5h2M12 6.5h2M12 9.5h2",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  down: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2.5V10M5 7.5l3 3 3-3M3 13.5h10",
  edit: "m2.5 13.5.7-3.2L11 2.5 13.5 5l-7.8 7.8z",
  file: "M3.5 2H9l3.5 3.5V14h-9zM9 2v3.5h3.5",
  files: "m12.7 7.8-4.9 4.9a3 3 0 0 1-4.3-4.3l5.3-5.3a2 2 0 0 1 2.9 2.9l-5.2 5.2a1 1 0 0 1-1.4-1.4l4.6-4.6",
  info: `${CIRCLE}M8 7.5V11M8 5.1v.1`,
  keyboard: "M1.5 4h13v8.5h-13zM4.5 7h.1M8 7h.1M11.4 7h.1M5.5 9.8h5",
  link: "m6.3 9.7 3.4-3.4M7.2 4.5l1-1a3 3 0 0 1 4.3 4.3l-1 1M8.8 11.5l-1 1a3 3 0 0 1-4.3-4.3l1-1",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  more: "M3 7.5v1h.5v-1zM7.75 7.5v1h.5v-1zM12.5 7.5v1h.5v-1z",
  play: "M4.5 2.8v10.4L13 8z",
  plus: "M8 3v10M3 8h10",
  refresh: "M13 8a5 5 0 1 1-1.7-3.8L13 5.7M13 2.5v3.2H9.8",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3 14 14",
  settings: "M2 5h6M11 5h3M2 11h3M8 11h6M9.5 3v4M6.5 9v4",
  stop: "M4 4h8v8H4z",
  theme: `${CIRCLE}M8 2v12M8 5.5h5M8 8h6M8 10.5h5`,
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  up: "M8 13V3M4 7l4-4 4 4",
  upload: "M8 10.5V3M5 5.5l3-3 3 3M3 13.5h10",
}

export type IconName = keyof typeof PATHS

/** Decoration only: the control that holds it carries the name. */
export function Icon({ name, size = 16 }: { name: IconName; size?: number }): ReactNode {
  return (
    <svg className="icon" width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path
        d={PATHS[name]}
        fill="none"
        stroke="currentColor"
        strokeWidth="1.4"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  )
}
