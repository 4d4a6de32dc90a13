"""Reads attributes. One that is not known to leave the meaning alone is refused by name."""

import re
from functools import reduce
from operator import or_

from ....ir.rule import Unsupported
from .syntax import Promises
from .tokens import Cursor


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# How a function is linked, and the calling conventions that are the usual one.
LINKAGE = _words(
    "private internal available_externally linkonce weak linkonce_odr weak_odr external dso_local"
    " dso_preemptable default hidden protected dllexport ccc fastcc ptx_device"
)
_HARMLESS = _words(
    "unnamed_addr local_unnamed_addr alwaysinline argmemonly builtin cold convergent hot inaccessiblememonly"
    " inlinehint memory minsize mustprogress nobuiltin nocallback nocf_check nocreateundeforpoison"
    " nodivergencesource noduplicate nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse"
    " noredzone nosync nounwind optdebug optforfuzzing optnone optsize readnone readonly speculatable ssp"
    " sspreq sspstrong uwtable willreturn writeonly null_pointer_is_valid vscale_range alignstack"
    " sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread sanitize_type"
    " sanitize_numerical_stability nosanitize_bounds nosanitize_coverage disable_sanitizer_instrumentation"
)
_HARMLESS_STRINGS = re.compile(
    r"target-cpu|target-features|tune-cpu|frame-pointer|no-frame-pointer-elim.*|no-trapping-math|no-builtin.*"
    r"|stack-protector-buffer-size|min-legal-vector-width|uniform-work-group-size|disable-tail-calls"
    r"|no-jump-tables|use-soft-float|correctly-rounded-divide-sqrt-fp-math|prefer-vector-width"
    r"|probe-stack|stack-probe-size"
)
_FLOAT_MODE = re.compile(r".*-fp-math(-f32)?|less-precise-fpmad|nvptx-f32ftz|reciprocal-estimates")
_MODE_IS_OFF = ("false", "ieee", "ieee,ieee")
# The bits of `llvm.is.fpclass`.
FLOAT_CLASSES = {
    **{"snan": 0x1, "qnan": 0x2, "ninf": 0x4, "nnorm": 0x8, "nsub": 0x10, "nzero": 0x20},
    **{"pzero": 0x40, "psub": 0x80, "pnorm": 0x100, "pinf": 0x200},
    **{"nan": 0x3, "inf": 0x204, "norm": 0x108, "sub": 0x90, "zero": 0x60, "all": 0x3FF},
}
# Words that may follow the attributes of a value.
_NO_ATTRIBUTE = re.compile(
    r"i\d+|half|bfloat|float|double|void|ptr|true|false|poison|undef|null|zeroinitializer|splat"
    r"|fp128|x86_\w+|ppc_fp128|token|metadata|label|target"
)


def value_promises(cursor: Cursor) -> Promises:
    promises = Promises()
    while cursor.peek().kind == "word" and not _NO_ATTRIBUTE.fullmatch(cursor.peek().text):
        match word := cursor.take().text:
            case "noundef":
                promises = promises._replace(noundef=True)
            case "signext" | "zeroext":
                promises = promises._replace(extension=word)
            case "range":
                cursor.expect("(")
                cursor.take("word")
                low = cursor.integer()
                cursor.expect(",")
                high = cursor.integer()
                cursor.expect(")")
                promises = promises._replace(ranges=(*promises.ranges, ((low, high),)))
            case "nofpclass":
                promises = promises._replace(excluded=promises.excluded | _classes(cursor))
            case "returned" | "immarg" | "noext":
                pass
            case _:
                raise Unsupported(f"`{word}`")
    return promises


def skip_address_promises(cursor: Cursor) -> None:
    """Those that every stack slot keeps, in a call of `llvm.lifetime`."""
    while cursor.accept("nonnull", "nocapture", "noundef", "captures"):
        if cursor.peek().text == "(":
            cursor.skip_brackets()


def _classes(cursor: Cursor) -> int:
    cursor.expect("(")
    masks = []
    while not cursor.accept(")"):
        name = cursor.accept(*FLOAT_CLASSES)
        masks.append(FLOAT_CLASSES[name] if name else cursor.integer())
    return reduce(or_, masks, 0)


def function_attributes(cursor: Cursor, callee: str = "") -> list[str]:
    """Gives the float modes among them. Those of a call end where the next instruction starts."""
    modes = []
    while (token := cursor.peek()).kind in ("word", "string", "group"):
        if token.kind == "word" and callee and token.text not in (*_HARMLESS, "strictfp", "noreturn"):
            break
        cursor.take()
        if token.kind == "string":
            name = token.text.strip('"')
            value = cursor.take("string").text.strip('"') if cursor.accept("=") else ""
            if _FLOAT_MODE.fullmatch(name) and not _HARMLESS_STRINGS.fullmatch(name):
                modes += [f'"{name}"="{value}"'] * (value not in _MODE_IS_OFF)
            elif not _HARMLESS_STRINGS.fullmatch(name):
                raise Unsupported(f"the attribute {token.text}")
        elif token.text in ("section", "partition", "align"):
            cursor.take()
        elif token.text == "personality":
            cursor.expect("ptr")
            cursor.take()
        elif token.text in ("strictfp", "denormal_fpenv"):
            modes.append(token.text)
        elif (token.text, callee) == ("noreturn", "llvm.trap"):
            continue
        # LLVM takes a group that the module lacks to be empty.
        elif token.text not in _HARMLESS and token.kind != "group":
            raise Unsupported(f"the attribute `{token.text}`")
        if cursor.peek().text == "(":
            cursor.skip_brackets()
    return modes
