import { startMirror, type Mirror } from "../../models/testing/mirror.ts"
import { modelFolder } from "../../models/testing/test-model.ts"
import { EMBEDDING_MODEL } from "../document.ts"

/** A hub on loopback with the real embedding model (91 MB), beside the models in `folders`. */
export async function startEmbeddingMirror(folders: Record<string, string> = {}): Promise<Mirror> {
  const { name } = EMBEDDING_MODEL
  return startMirror({
    folders: { ...folders, [name]: await modelFolder(name, ["tokenizer.json", "onnx/model.onnx"]) },
  })
}
