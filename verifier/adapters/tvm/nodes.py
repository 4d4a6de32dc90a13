"""TVM's classes of node, and the operator of each."""

_PLAIN = ("Add", "Sub", "Mul", "FloorDiv", "FloorMod", "Min", "Max", "And", "Or", "Not", "Select")
NODES = {name: name.lower() for name in (*_PLAIN, "EQ", "NE", "LT", "LE", "GT", "GE")}
NODES |= {"Div": "truncdiv", "Mod": "truncmod"}
