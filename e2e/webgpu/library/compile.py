"""compile.py CONFIG_JSON: compiles a model's kernels for WebGPU, and leaves wasm object files in the working folder.

The argument is the text of a config.json, with `head_dim`, `four_bits` and `prefill_chunk_size` added.
"""

import json
import sys
import tarfile

import tvm
from transformer import FLOAT, Config, Transformer
from tvm import relax, tirx
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn.llm import kv_cache
from tvm.s_tir import dlight

TARGET = tvm.target.Target({"kind": "webgpu", "host": {"kind": "llvm", "mtriple": "wasm32-unknown-unknown-wasm"}})

# WebLLM insists that these exist. Only its public route calls them, so they are left empty.
SAMPLING_FUNCTIONS = [
    "apply_bitmask_inplace",
    "apply_penalty_inplace",
    "apply_logit_bias_inplace",
    "softmax_with_temperature",
    "argsort_probs",
    "sample_with_top_p",
]


def main(config: Config) -> None:
    with TARGET:
        executable = relax.build(library_module(config), TARGET, relax_pipeline=passes(), system_lib=True)
    # Exporting straight to wasm needs bitcode files that the wheel lacks.
    executable.export_library("objects.tar")
    with tarfile.open("objects.tar") as objects:
        objects.extractall(filter="data")


def library_module(config: Config) -> tvm.IRModule:
    """The model, with the other functions that WebLLM looks for."""
    packed = {"$": {"param_mode": "packed", "effect_mode": "none"}}
    cache = nn.spec.Object(object_type=kv_cache.PagedKVCache)
    hidden, chunk = config["hidden_size"], config["prefill_chunk_size"]
    module, parameters = Transformer(config).export_tvm(
        {
            "embed": {"ids": nn.spec.Tensor(["seq_len"], "int32"), **packed},
            "prefill": {"x": nn.spec.Tensor([1, "seq_len", hidden], FLOAT), "cache": cache, **packed},
            "decode": {"x": nn.spec.Tensor([1, 1, hidden], FLOAT), "cache": cache, **packed},
        }
    )

    builder = relax.BlockBuilder(module)
    add_cache_constructor(builder, config)
    names = [{"name": name} for name, _ in parameters]
    metadata = json.dumps({"kv_state_kind": "kv_cache", "prefill_chunk_size": chunk, "params": names})
    for name, text in {"_metadata": metadata, **dict.fromkeys(SAMPLING_FUNCTIONS, "")}.items():
        with builder.function(name, []):
            builder.emit_func_output(tvm.ir.StringImm(text))
    module = builder.finalize()

    # With a bound on the batch, memory is planned once. Otherwise each new length allocates buffers that are kept.
    bounded = {"tir_var_upper_bound": {"seq_len": chunk}, "relax.memory_plan_dynamic_func_output": True}
    for name, function in module.functions_items():
        if isinstance(function, relax.Function):
            module[name] = function.with_attrs(bounded)
    return module


def add_cache_constructor(builder: relax.BlockBuilder, config: Config) -> None:
    """This brings in TVM's attention kernels, specialised to the model's heads."""
    names = ["max_batch_size", "max_total_seq_len", "prefill_chunk_size", "page_size", "support_sliding_window"]
    sizes = {name: tirx.Var(name, "int64") for name in names}
    arguments = [relax.Var(f"{name}_", relax.ShapeType([size])) for name, size in sizes.items()]
    layers, head_size = config["num_hidden_layers"], config["head_dim"]
    with builder.function("create_tir_paged_kv_cache", arguments):
        cache = kv_cache.TIRPagedKVCache(
            **sizes,
            attn_kind="mha",
            layer_partition=relax.ShapeExpr([0, layers]),
            num_hidden_layers=layers,
            num_attention_heads=config["num_attention_heads"],
            num_key_value_heads=config["num_key_value_heads"],
            qk_head_dim=head_size,
            v_head_dim=head_size,
            mla_original_qk_head_dim=0,
            mla_original_v_head_dim=0,
            rope_mode=kv_cache.RopeMode.NORMAL,
            rope_scale=1,
            rope_theta=config["rope_theta"],
            rope_scaling={},
            rope_ext_factors=relax.prim_value(0),
            rotary_dim=head_size,
            enable_disaggregation=False,
            dtype=FLOAT,
            target=TARGET,
        )
        builder.emit_func_output(cache._expr)


class ProductWithoutBarriers(dlight.base.ScheduleRule):
    """One thread for each output of a matrix product. Poor on hardware, but a software GPU pays dearly for barriers."""

    def apply(self, function: tirx.PrimFunc, _target: tvm.target.Target, _tunable: bool) -> tvm.s_tir.Schedule | None:
        schedule = tvm.s_tir.Schedule(function)
        blocks = schedule.get_child_blocks(schedule.get_sblock("root"))
        product = next((block for block in blocks if schedule.get(block).name_hint == "product"), None)
        if product is None:
            return None
        if schedule.get_consumers(product):
            schedule.set_scope(product, 0, "local")
            [store] = schedule.get_consumers(product)
        else:
            store = schedule.cache_write(product, 0, "local")
        group, thread = schedule.split(schedule.fuse(*schedule.get_loops(store)), [None, 64])
        schedule.bind(group, "blockIdx.x")
        schedule.bind(thread, "threadIdx.x")
        schedule.compute_at(product, thread)
        outer, unrolled = schedule.split(schedule.get_loops(product)[-1], [None, 8])
        schedule.unroll(unrolled)
        schedule.decompose_reduction(product, outer)
        return schedule


def passes() -> tvm.transform.Sequential:
    transform, gpu = relax.transform, dlight.gpu
    schedules = [ProductWithoutBarriers(), gpu.Reduction(), gpu.GeneralReduction(), gpu.Fallback()]
    return tvm.transform.Sequential(
        [
            tirx.transform.BindTarget(TARGET),
            transform.LegalizeOps(),
            transform.AnnotateTIROpPattern(),
            transform.FoldConstant(),
            transform.FuseOps(),
            transform.FuseTIR(),
            transform.DeadCodeElimination(),
            dlight.ApplyDefaultSchedule(*schedules),
            # WGSL has no 64-bit integers.
            tirx.transform.ForceNarrowIndexToInt32(),
            transform.RewriteDataflowReshape(),
            transform.ToNonDataflow(),
            transform.RemovePurityChecking(),
            transform.CallTIRRewrite(),
            transform.StaticPlanBlockMemory(),
            transform.LowerAllocTensor(),
            transform.KillAfterLastUse(),
            transform.LowerRuntimeBuiltin(),
            transform.ComputePrimValue(),
            transform.VMShapeLower(),
            transform.AttachGlobalSymbol(),
        ]
    )


main(json.loads(sys.argv[1]))
