"""TVM's classes of node, and the operator of each."""

_PLAIN = ("Add", "Sub", "Mul", "FloorDiv", "FloorMod", "Min", "Max", "And", "Or", "Not", "Select")
NODES = {name: name.lower() for name in (*_PLAIN, "EQ", "NE", "LT", "LE", "GT", "GE")}
NODES |= {"Div": "truncdiv", "Mod": "truncmod"}
# The built-in operators on bits.
ON_BITS = {"shift_left": "shl", "shift_right": "shr"}
ON_BITS |= {f"bitwise_{name}": f"bit{name}" for name in ("and", "or", "xor", "not")}
