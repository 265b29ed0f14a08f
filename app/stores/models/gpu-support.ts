import { describeAdapter } from "../../../engine/models/index.ts"

export interface GpuSupport {
  /** Why WebLLM cannot run here at all. */
  obstacle?: string
  /** As the browser describes it. */
  adapter?: string
  /** The adapter is the CPU in disguise: it works, at many seconds a token. */
  software?: boolean
  f16?: boolean
  /** WebLLM binds 1 GiB at a time, or 128 MiB where the adapter offers less than that. */
  smallBuffers?: boolean
}

/** Asks for the adapter that WebLLM would get, and holds it to WebLLM's demands. */
export async function detectGpu(gpu: GPU | undefined = navigator.gpu): Promise<GpuSupport> {
  if (!gpu) {
    return { obstacle: isSecureContext ? "This browser has no WebGPU" : "WebGPU needs HTTPS or localhost" }
  }
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" }).catch(() => null)
  if (!adapter) return { obstacle: "This browser found no GPU that it can use" }

  const { limits, features, info } = adapter
  if (limits.maxStorageBuffersPerShaderStage < 10 || limits.maxComputeWorkgroupStorageSize < 32 * 1024) {
    return { obstacle: "This browser's WebGPU has lower limits than WebLLM needs" }
  }
  const description = describeAdapter(info)
  return {
    adapter: description,
    software: info?.isFallbackAdapter || /swiftshader|llvmpipe|\bwarp\b|basic render/i.test(description),
    f16: features.has("shader-f16"),
    smallBuffers: limits.maxStorageBufferBindingSize < 2 ** 30,
  }
}
