// A model library for tests, on TVM's real web runtime, paged KV cache and recurrent state. Its logits are a hash of
// every cached token and its position, so one wrong token in the cache changes them all.
//
// A tensor named "hybrid" among the weights adds a recurrent state, which cannot be rolled back.
#pragma once
#include "hash-kernels.h"

namespace tvm::runtime::test_model {
using ffi::Any, ffi::Array, ffi::Function, ffi::PackedArgs, ffi::Shape;

constexpr Device kGpu{kDLWebGPU, 0};
constexpr DLDataType kFloat{kDLFloat, 32, 1}, kInt{kDLInt, 32, 1}, kHandle{kDLOpaqueHandle, 64, 1};
ffi::Optional<ffi::Module> shaders;

Function Builtin(const std::string& name) { return Function::GetGlobalRequired("vm.builtin." + name); }
bool IsHybrid() { return Builtin("tensor_cache.get")("hybrid") != nullptr; }

ffi::Module CompileKernels() {
  std::unordered_map<std::string, std::string> sources;
  ffi::Map<ffi::String, FunctionInfo> signatures;
  for (const auto& [name, buffers, body] : kKernels) {
    std::string source = kShared, writes;
    Array<DLDataType> types;
    auto binding = [&] { return "@group(0) @binding(" + std::to_string(types.size()) + ") "; };
    for (const std::string& buffer : buffers) {
      bool written = buffer.rfind("mut ", 0) == 0;
      size_t start = written ? 4 : 0, colon = buffer.find(':');
      source += binding() + (written ? "var<storage, read_write> " : "var<storage, read> ") +
                buffer.substr(start, colon - start) + " : array<" + buffer.substr(colon + 2) + ">;\n";
      writes += std::string(writes.empty() ? "" : ",") + (written ? "1" : "0");
      types.push_back(kHandle);
    }
    sources[name] = source + binding() + "var<uniform> count : u32;\n@compute @workgroup_size(64)\nfn " + name +
                    "(@builtin(workgroup_id) group : vec3<u32>, @builtin(local_invocation_index) column : u32) {\n"
                    "  let row = group.x;" + body + "\n}\n";
    types.push_back(kInt);
    signatures.Set(name, FunctionInfo(name, types, {"blockIdx.x", "paramWriteAccess:[" + writes + "]"}, {}));
  }
  return ffi::Module(ffi::make_object<WebGPUModuleNode>(sources, signatures));
}

template <typename... Tensors> void Launch(const char* name, int rows, int count, const Tensors&... tensors) {
  shaders.value()->GetFunction(name).value()(tensors->data..., count, rows);
}

/** A function that finds its tensors by their place among the arguments that the runtime passes. */
template <typename Body> Function WithTensors(Body body) {
  return Function::FromPacked([body](PackedArgs arguments, Any*) {
    body([&](int place) { return arguments[place].cast<Tensor>(); });
  });
}

Any CreateCache(Shape sequences, Shape capacity, Shape chunk, Shape page, Shape sliding) {
  Function unused = WithTensors([](auto) { abort(); });
  Function hash = WithTensors([](auto at) { Launch("hash_kernel", at(0)->shape[0], 0, at(0), at(1), at(4)); });
  Function append = WithTensors([](auto at) { Launch("append_kernel", at(2)->shape[0], 0, at(0), at(2), at(3)); });
  Function fresh = WithTensors([](auto at) { Launch("attend_new_kernel", 1, at(0)->shape[0], at(3), at(7), at(8)); });
  Function prefill = WithTensors([](auto at) {
    Launch("attend_cached_kernel", 1, at(0)->shape[0], at(2), at(3), at(4), at(5), at(8), at(9));
  });
  Function decode =
      WithTensors([](auto at) { Launch("attend_cached_kernel", 1, 1, at(1), at(2), at(3), at(4), at(7), at(8)); });
  Function merge = WithTensors([](auto at) {
    Launch("merge_state_inplace_kernel", 1, at(0)->shape[0], at(1), at(3), at(0), at(2));
  });
  auto compiled = [](Function kernel) { return Array<Any>{ffi::String("tirx"), kernel}; };
  Array<Any> none;
  return Builtin("paged_attention_kv_cache_create")(
      Shape{sequences[0], capacity[0], chunk[0], page[0], sliding[0]}, /*layers*/ Shape{0, 1}, /*heads*/ 1, 1,
      /*columns*/ 64, 64, /*attention kinds*/ Shape{0}, false, /*rotary mode, scale, theta*/ 1, 1.0, 10000.0, nullptr,
      Tensor::Empty({1}, kFloat, kGpu), append, nullptr, compiled(fresh), compiled(prefill), compiled(decode), none,
      none, none, none, none, Array<Function>{merge}, hash, unused, unused, unused);
}

Any CreateRecurrentState(Shape sequences, Shape history) {
  Function get = WithTensors([](auto at) { Launch("copy_kernel", 1, 0, at(0), at(3)); });
  Function set = WithTensors([](auto at) { Launch("copy_kernel", 1, 0, at(3), at(0)); });
  // WebGPU clears every new buffer.
  return Builtin("rnn_state_create")(1, sequences[0], history[0], Array<Function>{get}, Array<Function>{set},
                                     Array<Tensor>{Tensor::Empty({64}, kFloat, kGpu)});
}

Tensor Embed(Tensor ids, Any) {
  // The cache wants room for a query, a key and a value for each token. Only the first third is used.
  Tensor embeddings = Tensor::Empty({ids->shape[0], 3 * 64}, kFloat, kGpu);
  Launch("embed_kernel", ids->shape[0], 0, ids, embeddings);
  return embeddings;
}

Array<Any> Forward(Tensor embeddings, Any cache, Any recurrent, Array<Tensor> parameters) {
  int64_t count = embeddings->shape[1], vocabulary = parameters[0]->shape[0];
  Tensor attended = Tensor::Empty({count, 1, 64}, kFloat, kGpu), state = Tensor::Empty({64}, kFloat, kGpu);
  Builtin("attention_kv_cache_attention_with_fused_qkv")(cache, 0, 1.0, embeddings.CreateView({count, 3, 64}, kFloat),
                                                         attended);
  if (recurrent != nullptr) {
    Builtin("rnn_state_get")(recurrent, 0, 0, state);
    Launch("recur_kernel", 1, count, embeddings, state);
    Builtin("rnn_state_set")(recurrent, 0, 0, state);
  }
  Tensor logits = Tensor::Empty({1, 1, vocabulary}, kFloat, kGpu);
  Launch("logits_kernel", vocabulary / 64, count, attended, state, parameters[0], logits);
  return {logits, cache};
}

struct Library final : ffi::ModuleObj {
  const char* kind() const final { return "test_model"; }

  ffi::Optional<Function> GetFunction(const ffi::String& wanted) final {
    std::string name = wanted;
    auto returning = [](auto make) {
      return Function::FromPacked([make](PackedArgs arguments, Any* result) { *result = make(arguments); });
    };
    if (name == "vm_load_executable") return returning([this](auto) { return ffi::GetRef<ffi::Module>(this); });
    if (name == "vm_initialization") return Function::FromPacked([](PackedArgs, Any*) { shaders = CompileKernels(); });
    if (name.rfind("webgpu.", 0) == 0) return shaders.value()->GetFunction(name);
    if (name == "_metadata") {
      return returning([](auto) {
        return std::string(R"({"prefill_chunk_size": 1024, "params": [{"name": "weights"}], "kv_state_kind": )") +
               (IsHybrid() ? R"("hybrid"})" : R"("kv_cache"})");
      });
    }
    if (name == "create_tir_paged_kv_cache") return Function::FromTyped(CreateCache);
    if (name == "create_rnn_state") return Function::FromTyped(CreateRecurrentState);
    if (name == "embed") return Function::FromTyped(Embed);
    if (name == "prefill" || name == "decode") {
      return Function::FromTyped([](Tensor input, Any cache, Array<Tensor> parameters) {
        return Forward(input, cache, nullptr, parameters);
      });
    }
    if (name == "batch_decode") return Function::FromTyped(Forward);
    if (name == "batch_prefill") {
      return Function::FromTyped([](Tensor input, Any, Any cache, Any recurrent, Array<Tensor> parameters) {
        return Forward(input, cache, recurrent, parameters);
      });
    }
    // WebLLM's own sampling, whose result is never used: it always draws token 0.
    if (name == "argsort_probs") return returning([](auto given) { return Array<Any>{given[0], given[0]}; });
    if (name == "sample_with_top_p") return returning([](auto) { return Tensor::Empty({1}, kInt, kGpu); });
    if (name == "softmax_with_temperature" || name.rfind("apply_", 0) == 0) {
      return returning([](auto given) { return Any(given[0]); });
    }
    return std::nullopt;
  }
};

extern "C" void InstallHashModel() {
  auto open = Function::FromTyped([] { return ffi::Module(ffi::make_object<Library>()); });
  Function::SetGlobal("ffi.SystemLib", open, /*override*/ true);
}

}  // namespace tvm::runtime::test_model
