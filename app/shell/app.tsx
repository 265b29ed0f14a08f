import "./shell.css"
import { useLayoutEffect, type ReactNode } from "react"
import { Documents } from "../features/documents/documents.tsx"
import { MissingFilesNotice } from "../features/files/notice.tsx"
import { StorageNotices } from "../features/library/save-status.tsx"
import { ModelNotices } from "../features/models/model-notices.tsx"
import { NotebookView } from "../features/notebook/notebook-view.tsx"
import { useNotebook } from "../stores/notebook/store.ts"
import { Boundary } from "../ui/boundary.tsx"
import { DialogHost } from "../ui/dialog-host.tsx"
import { Toasts } from "../ui/toast.tsx"
import { Header } from "./header.tsx"

export function App(): ReactNode {
  const opened = useNotebook((state) => state.opened)
  useLayoutEffect(() => {
    if (opened > 1) scrollTo(0, 0)
  }, [opened])
  return (
    <Documents>
      <Header />
      <main className="page">
        <div className="page-notices">
          <StorageNotices />
          <MissingFilesNotice />
        </div>
        <Boundary what="The notebook" resetKey={opened}>
          {opened > 0 && <NotebookView />}
        </Boundary>
      </main>
      <ModelNotices />
      <DialogHost />
      <Toasts />
    </Documents>
  )
}
