"""Seeded damage to good input. FUZZ_ROUNDS=100 makes each run a hundred times as long."""

import os
import random
import re

_ROUNDS = float(os.environ.get("FUZZ_ROUNDS", "1"))
_PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r\f\x1b\x7f\x85\xff \\\"'#%&*$:;,=?@/.-~!|<>()[]{}0"),
    *(text.encode() for text in ("é", "²", "٣", "İ", "\u2028", "\ufeff", "😀")),
    *rb"\ud800 \U00110000 \0 \t \n %00 %ff %0a %2f %ed%a0%80 &#0; &amp; ../ // http:// http://[ lrn:".split(),
    *b"-1 1e999 nan null [] {} $1 $0 (?i) ** \xed\xa0\x80 \xff\xfe \r\n".split(b" "),
    b"9" * 20,
    b"9" * 5000,
    b"x" * 300,
    b"[" * 2000,
]


def mutants(good, count, pieces=()):
    """`pieces` are words of the format, which chance would not spell."""
    for seed in range(round(count * _ROUNDS)):
        rng, data = random.Random(seed), good
        for _ in range(rng.choice([1, 1, 2, 3, 6])):
            data = _mutated(data, rng, rng.choice(pieces if pieces and rng.random() < 0.5 else _PIECES))
        yield data


def _mutated(data, rng, piece):
    parts = re.split(rng.choice([rb"(\W)", rb"(\W)", rb"([\t\n,\"]|: )", rb"(\n)"]), data)
    at, other = rng.randrange(len(parts)), rng.choice(parts)
    old = parts[at]
    parts[at] = rng.choice(
        [piece, piece, old + piece, piece + old, b"", other, old * 2, old[: len(old) // 2]]
    )
    return b"".join(parts)
