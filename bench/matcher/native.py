"""Times native llguidance for native.ts: cases on standard input, timings in microseconds on standard output."""

import ctypes
import json
import sys
import time

from llguidance import LLMatcher, LLTokenizer

request = json.load(sys.stdin)
now = time.process_time_ns if request["processorTime"] else time.perf_counter_ns
tokenizer = LLTokenizer(json.dumps(request["tokenizer"]), eos_token=request["endToken"])
mask = (ctypes.c_uint32 * ((tokenizer.vocab_size + 31) // 32))()
address, size = ctypes.addressof(mask), ctypes.sizeof(mask)


def run(case):
    timing = {"id": case["id"], "first": 0, "steps": []}
    started = now()
    matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_json_schema(case["schema"]), log_level=0)
    for index, tokens in enumerate(case["texts"]):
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


json.dump([run(case) for case in request["cases"]], sys.stdout)
