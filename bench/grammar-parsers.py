"""Lark's own verdicts for grammar-parsers.ts. Each line in holds a grammar and texts, and each line out an answer."""

import json
import sys

from lark import Lark, LarkError


def accepts(parser, text):
    try:
        parser.parse(text)
        return True
    except LarkError:
        return False


for line in sys.stdin:
    request = json.loads(line)
    # This lexer lets a terminal end wherever it matches.
    parser = Lark(request["source"], lexer="dynamic_complete", ambiguity="forest")
    print(json.dumps([accepts(parser, text) for text in request["texts"]]), flush=True)
