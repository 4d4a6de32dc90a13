"""Simplifying keeps values, and cancels what machines do to move bits about."""

import random

from ruleproof.ir.expr import apply, cast, literal, variable
from ruleproof.ir.types import BOOL, Type
from ruleproof.readers.machines.words import extract, join, possible_bits, simplified, unsigned
from ruleproof.semantics.evaluate import evaluate

TYPES = [Type(kind, bits) for kind in "iu" for bits in (1, 4, 8, 12)]
X, Y = variable("x", unsigned(12)), variable("y", Type("i", 8))


def random_word(draw, type, depth):
    def below(type=type):
        return random_word(draw, type, depth - 1)

    match draw.randrange(7) if depth else draw.randrange(-2, 1):
        case 0:
            return literal(type.wrap(draw.choice([0, 1, -1, 15, 0xF0, draw.getrandbits(12)])), type)
        case 1 | 2:
            return cast(type, below(draw.choice(TYPES)))
        case 3:
            return apply(draw.choice(["shl", "shr"]), below(), literal(draw.randrange(type.bits), type))
        case 4 | 5:
            return apply(draw.choice(["add", "sub", "mul", "bitand", "bitor", "bitxor"]), below(), below())
        case 6:
            test = draw.choice(
                [cast(BOOL, below()), apply(draw.choice(["lt", "le", "eq", "ne"]), below(), below())]
            )
            return draw.choice([cast(type, test), apply("select", test, below(), below())])
    return cast(type, draw.choice([X, Y]))


def test_random_words_keep_their_values():
    draw = random.Random(1)
    for _ in range(600):
        e = random_word(draw, draw.choice(TYPES), 4)
        small, low = simplified(e), draw.randrange(e.type.bits)
        bits = draw.randint(1, e.type.bits - low)
        part = extract(small, low, bits)
        whole = join([part, extract(small, e.type.bits - 1, 1), part])
        assert small.type == e.type
        for _ in range(4):
            values = {"x": draw.getrandbits(12), "y": draw.randrange(-128, 128)}
            value = evaluate(e, values)
            field = (value >> low) % (1 << bits)
            assert evaluate(small, values) == value
            assert not value % (1 << e.type.bits) & ~possible_bits(small)
            assert evaluate(part, values) == field
            assert (
                evaluate(whole, values) == field | (value >> e.type.bits - 1 & 1) << bits | field << bits + 1
            )


def test_bytes_that_are_split_and_joined_cancel():
    a, b = variable("a", unsigned(32)), variable("b", unsigned(16))
    both = join([a, b])
    assert join([extract(both, k, 8) for k in range(0, 32, 8)]) is a
    assert join([extract(both, k, 8) for k in (32, 40)]) is b
