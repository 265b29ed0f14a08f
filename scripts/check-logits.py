"""Compares the CPU back end's logits with those of Python's transformers.

    pip install torch transformers
    python scripts/check-logits.py SMOLLM2_FOLDER

It checks the model in the folder, then small random models of each architecture that borrow its tokenizer.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import transformers as hf

TOLERANCE = 1e-3
# One long read, a single step, a rollback, and a fork.
READS = """
import { loadCpuModel } from "./cli/models/cpu.ts"
const backend = await loadCpuModel(process.argv[1])
for (const context of JSON.parse(process.argv[2])) console.log(JSON.stringify([...(await backend.logits(context))]))
"""
SMALL = dict(vocab_size=49152, hidden_size=96, intermediate_size=160, num_hidden_layers=3, num_attention_heads=6,
             num_key_value_heads=2, max_position_embeddings=512, bos_token_id=1, eos_token_id=2)
LLAMA3_ROPE = dict(rope_type="llama3", rope_theta=500000.0, factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0,
                   original_max_position_embeddings=64)
RANDOM_MODELS = {
    "Llama 3 scaling, F16, sharded": (hf.LlamaConfig(**SMALL, rope_parameters=LLAMA3_ROPE), torch.float16, "5MB"),
    "Qwen2, F32": (hf.Qwen2Config(**SMALL), torch.float32, "1GB"),
    "Qwen3, BF16, tied": (hf.Qwen3Config(**SMALL, head_dim=32, tie_word_embeddings=True), torch.bfloat16, "1GB"),
}


def largest_error(folder):
    ids = torch.randint(100, 40000, (150,)).tolist()
    contexts = [ids[:-1], ids, ids[:70], ids[:40] + ids[:9]]
    command = ["node", "--import=tsx", "--input-type=module", "-e", READS, folder, json.dumps(contexts)]
    lines = subprocess.check_output(command, cwd=Path(__file__).parent.parent).splitlines()
    model = hf.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return max((model(torch.tensor([context])).logits[0, -1] - torch.tensor(json.loads(line))).abs().max().item()
               for context, line in zip(contexts, lines, strict=True))


torch.manual_seed(0)
torch.set_grad_enabled(False)
real = str(Path(sys.argv[1]).resolve())
errors = {Path(real).name: largest_error(real)}
for name, (config, dtype, shard_size) in RANDOM_MODELS.items():
    with tempfile.TemporaryDirectory() as folder:
        model = hf.AutoModelForCausalLM.from_config(config)
        for weight in model.parameters():  # biases start at 0 and norms at 1, which would hide their absence
            weight.add_(torch.randn_like(weight) * 0.15)
        model.to(dtype).save_pretrained(folder, max_shard_size=shard_size)
        hf.AutoTokenizer.from_pretrained(real).save_pretrained(folder)
        errors[name] = largest_error(folder)

for name, error in errors.items():
    print(f"{name}: largest error {error:.1e}")
sys.exit(max(errors.values()) > TOLERANCE)
