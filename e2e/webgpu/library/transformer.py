"""A Llama or Qwen3 model in TVM's Relax, with weights in 32 bits or in four. ../weights.ts writes what it reads."""

from typing import Any

from tvm import te, tirx
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn import op
from tvm.relax.frontend.nn.llm.kv_cache import PagedKVCache

Config = dict[str, Any]

FLOAT = "float32"
# A four-bit weight is (level - 7) * scale, with eight levels in a word and one scale for 32 weights.
LEVELS_PER_WORD = 8
WEIGHTS_PER_SCALE = 32


class Matrix(nn.Module):
    """A linear layer or an embedding table. Each use is one kernel, so four-bit weights are never unpacked whole."""

    def __init__(self, config: Config, rows: int, columns: int) -> None:
        self.rows, self.columns, self.four_bits = rows, columns, config["four_bits"]
        if self.four_bits:
            self.q_weight = nn.Parameter((rows, columns // LEVELS_PER_WORD), "uint32")
            self.q_scale = nn.Parameter((rows, columns // WEIGHTS_PER_SCALE), FLOAT)
        else:
            self.weight = nn.Parameter((rows, columns), FLOAT)

    def forward(self, x: nn.Tensor) -> nn.Tensor:
        def product(x: te.Tensor, *stored: te.Tensor) -> te.Tensor:
            k = te.reduce_axis((0, self.columns), "k")
            return te.compute(
                (1, x.shape[1], self.rows),
                lambda batch, token, row: te.sum(x[batch, token, k] * self._weight_at(stored, row, k), axis=k),
                name="product",
            )

        return op.tensor_expr_op(product, "linear", [x, *self._stored()])

    def look_up(self, ids: nn.Tensor) -> nn.Tensor:
        def take(ids: te.Tensor, *stored: te.Tensor) -> te.Tensor:
            shape = (ids.shape[0], self.columns)
            return te.compute(shape, lambda token, column: self._weight_at(stored, ids[token], column), name="take")

        return op.tensor_expr_op(take, "take", [ids, *self._stored()])

    def _stored(self) -> list[nn.Parameter]:
        return [self.q_weight, self.q_scale] if self.four_bits else [self.weight]

    def _weight_at(self, stored: tuple[te.Tensor, ...], row: Any, column: Any) -> Any:
        if not self.four_bits:
            return stored[0][row, column]
        words, scales = stored
        shift = (column % LEVELS_PER_WORD * 4).astype("uint32")
        level = (words[row, column // LEVELS_PER_WORD] >> shift) & tirx.const(15, "uint32")
        return (level.astype(FLOAT) - tirx.const(7, FLOAT)) * scales[row, column // WEIGHTS_PER_SCALE]


def rms_norm(config: Config, size: int) -> nn.RMSNorm:
    return nn.RMSNorm(size, -1, config["rms_norm_eps"], bias=False, dtype=FLOAT)


class Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        hidden, inner = config["hidden_size"], config["intermediate_size"]
        self.heads, self.kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.head_size = config["head_dim"]
        self.input_layernorm = rms_norm(config, hidden)
        self.qkv_proj = Matrix(config, (self.heads + 2 * self.kv_heads) * self.head_size, hidden)
        self.norms_heads = config["model_type"] == "qwen3"
        if self.norms_heads:
            self.q_norm = rms_norm(config, self.head_size)
            self.k_norm = rms_norm(config, self.head_size)
        self.o_proj = Matrix(config, hidden, self.heads * self.head_size)
        self.post_attention_layernorm = rms_norm(config, hidden)
        self.gate_up_proj = Matrix(config, 2 * inner, hidden)
        self.down_proj = Matrix(config, hidden, inner)

    def forward(self, x: nn.Tensor, cache: PagedKVCache, index: int) -> nn.Tensor:
        tokens = x.shape[1]
        qkv = self.qkv_proj(self.input_layernorm(x))
        qkv = op.reshape(qkv, (1, tokens, self.heads + 2 * self.kv_heads, self.head_size))
        if self.norms_heads:
            q, k, v = op.split(qkv, [self.heads, self.heads + self.kv_heads], axis=2)
            qkv = op.concat([self.q_norm(q), self.k_norm(k), v], dim=2)
        # The cache applies the rotary embedding.
        attended = cache.attention_with_fused_qkv(index, qkv, self.heads, self.head_size**-0.5)
        x = x + self.o_proj(op.reshape(attended, (1, tokens, self.heads * self.head_size)))
        gate, up = op.split(self.gate_up_proj(self.post_attention_layernorm(x)), 2, axis=-1)
        return x + self.down_proj(op.silu(gate) * up)


class Transformer(nn.Module):
    """Its three methods are the ones that WebLLM calls. The output weights are the embedding table's."""

    def __init__(self, config: Config) -> None:
        self.embed_tokens = Matrix(config, config["vocab_size"], config["hidden_size"])
        self.layers = nn.ModuleList([Layer(config) for _ in range(config["num_hidden_layers"])])
        self.norm = rms_norm(config, config["hidden_size"])

    def embed(self, ids: nn.Tensor) -> nn.Tensor:
        return self.embed_tokens.look_up(ids)

    def prefill(self, x: nn.Tensor, cache: PagedKVCache) -> tuple[nn.Tensor, PagedKVCache]:
        for index, layer in enumerate(self.layers):
            x = layer(x, cache, index)
        return self.embed_tokens(op.tensor_expr_op(last_token, "last", [self.norm(x)])), cache

    def decode(self, x: nn.Tensor, cache: PagedKVCache) -> tuple[nn.Tensor, PagedKVCache]:
        return self.prefill(x, cache)


def last_token(x: te.Tensor) -> te.Tensor:
    return te.compute((1, 1, x.shape[2]), lambda batch, _, column: x[batch, x.shape[1] - 1, column], name="last")
