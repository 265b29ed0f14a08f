// TVM's web runtime, whole: the virtual machine, the KV cache and the WebGPU device. Every test library links to it.
// The hash model is compiled here too, because it needs classes that the runtime declares in no header.
#include "support.h"
#include "web/emcc/wasm_runtime.cc"
#include "web/emcc/webgpu_runtime.cc"
#include "web/emcc/tvmjs_support.cc"
#include "hash-model.h"
