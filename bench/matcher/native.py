"""Times native llguidance for native.ts. Each line in is a request, and each line out its answer."""

import ctypes
import json
import sys
import time

from llguidance import LLMatcher, LLTokenizer, grammar_from

setup = json.loads(sys.stdin.readline())
now = time.process_time_ns if setup["processorTime"] else time.perf_counter_ns
tokenizer = LLTokenizer(json.dumps(setup["tokenizer"]), eos_token=setup["endToken"])
mask = (ctypes.c_uint32 * ((tokenizer.vocab_size + 31) // 32))()
address, size = ctypes.addressof(mask), ctypes.sizeof(mask)


def run(format, source, texts):
    """In microseconds, or None if the grammar or a text is refused. Translating GBNF to Lark is not timed."""
    grammar = grammar_from(format, source)
    timing = {"first": 0, "steps": []}
    started = now()
    matcher = LLMatcher(tokenizer, grammar, log_level=0)
    for index, tokens in enumerate(texts):
        if index > 0:
            matcher.reset()
        for token in tokens:
            before = now()
            matcher.unsafe_compute_mask_ptr(address, size)
            timing["first"] = timing["first"] or (now() - started) / 1000
            if not matcher.consume_token(token):
                return None
            timing["steps"].append((now() - before) / 1000)
    return timing


for line in sys.stdin:
    print(json.dumps(run(**json.loads(line))), flush=True)
