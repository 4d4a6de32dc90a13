"""Writes random C++ functions over the whole subset that the executor models, from samples/forms.txt."""

import re
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
PRELUDE = (SAMPLES / "prelude.cc").read_text()
INTEGERS = ["bool", "short", "unsigned", "int", "long", "size_t", "unsigned char", "Byte"]
INTEGERS += [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float", "double"]
_SECTIONS = re.findall(r"^\[([a-z ]+)\]\n((?:.+\n)+)", (SAMPLES / "forms.txt").read_text(), re.MULTILINE)
FORMS = {name: lines.splitlines() for name, lines in _SECTIONS}


class Generator:
    def __init__(self, random):
        self._random, self._count = random, 0
        # The variables in scope, and the jumps that may be written here.
        self._integers, self._floats, self._jumps = [], [], []

    def function(self, name):
        self._integers, self._floats = ["x", "y"], []
        body = "uint64_t h = 1; int guarded = 1;\n " + self._body(2, 7, ["return h;"])
        return f"int64_t {name}(int64_t x, int64_t y) {{\n {body}\n return h;\n}}\n"

    def _body(self, depth, size, jumps):
        outer = self._integers, self._floats, self._jumps
        self._integers, self._floats = list(outer[0]), list(outer[1])
        self._jumps = jumps
        lines = [self._statement(depth) for _ in range(self._random.randint(1, size))]
        # All that the block declares is shown, so that no wrong value goes unseen.
        declared = self._integers[len(outer[0]) :] + self._floats[len(outer[1]) :]
        lines += [f"mix(h, {each});" for each in declared + outer[0] * (depth == 2)]
        self._integers, self._floats, self._jumps = outer
        return "\n ".join(lines)

    def _statement(self, depth):
        random = self._random
        share = random.random()
        if share < 0.12 and self._jumps:
            return self._filled(f"if (#c) {random.choice(self._jumps)}", depth)
        if share < 0.42:
            form, _, variables = random.choice(FORMS["declarations"]).partition(" => ")
            return self._filled(form, depth, variables)
        forms = FORMS["compounds"] if depth and share < 0.7 else FORMS["effects"]
        can_return = "return h;" in self._jumps
        return self._filled(
            random.choice([form for form in forms if can_return or "LEAVE" not in form]), depth
        )

    def _filled(self, form, depth, variables="", size=2):
        random = self._random
        self._count += 1
        types = {name: random.choice(INTEGERS + FLOATS * 2) for name in "TU"} | {"I": random.choice(INTEGERS)}
        own = self._count

        def named(text):
            text = re.sub(r"@(\w)_", lambda found: f"static_cast<{types[found[1]]}>", text)
            return re.sub(r"\$(\w)", rf"\1_{own}", re.sub(r"@(\w)", lambda found: types[found[1]], text))

        text = re.sub(r"#(\w+)", lambda found: self._part(found[1], depth, size, f"l_{own}"), named(form))
        for each in named(variables).split():
            place, _, type = each.rpartition(":")
            (self._floats if types[type] in FLOATS else self._integers).append(place)
        return text

    def _part(self, kind, depth, size, label):
        random = self._random
        if kind in ("v", "w"):
            return random.choice(self._integers + self._floats * (kind == "v"))
        if kind == "n":
            kind = random.choice("iiif")
        if kind == "c":
            return self._filled(random.choice(FORMS["conditions"]), depth, size=size - 1)
        if kind in ("i", "f"):
            return self._number(kind, size)
        jumps = {
            "body": self._jumps,
            "loop": [*self._jumps, "break;", "continue;"],
            "case": [*self._jumps, "break;"],
            "goto": [*self._jumps, *[f"goto {label};"] * 4],
            "lambda": ["return;"],
        }
        return self._body(depth - 1, 3, jumps[kind])

    def _number(self, kind, size):
        random, is_integer = self._random, kind == "i"
        if size > 0 and random.random() < 0.55:
            return self._filled(
                random.choice(FORMS["integers"] if is_integer else FORMS["floats"]), 0, size=size - 1
            )
        variables = self._integers if is_integer else self._floats
        if variables and random.random() < 0.7:
            return random.choice(variables)
        return f"({random.choice(FORMS['integer literals' if is_integer else 'float literals'])})"
