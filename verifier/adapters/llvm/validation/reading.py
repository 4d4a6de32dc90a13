"""Makes a record of each function of a file."""

from pathlib import Path

from ....executors.interface import DEFAULT_SECONDS
from ....ir.rule import Kind, Reading, ReadOptions, Rule
from ....ir.source import read_source
from ..programs import find_llc
from .compiling import check_stage, compiled, with_code
from .conventions import CONVENTIONS
from .module import Module


def read_functions(path: Path, options: ReadOptions) -> Reading:
    source = read_source(path, errors="replace")
    module = Module(source.text)
    if not module.definitions:
        return Reading()
    usual = "xtensa" if module.triple.startswith("xtensa") else "ptx"
    target = next((name for name in options.targets if name in CONVENTIONS), usual)
    stage = target, *options.compiler_options
    if options.code:
        validations = with_code(
            module.definitions, read_source(Path(options.code), errors="replace").text, stage
        )
        notes = []
    else:
        program, release = find_llc(dict(options.compilers).get("llvm"))
        check_stage(program, stage)
        validations = compiled(module, program, stage, DEFAULT_SECONDS)
        notes = [f"the {target} code is that of llc {release}"]
    rules, line, position = [], 1, 0
    for definition, validation in zip(module.definitions, validations, strict=True):
        line, position = line + module.text.count("\n", position, definition.start), definition.start
        text = module.text[definition.start : definition.end]
        last_line = line + text.count("\n")
        rules.append(
            Rule(definition.name, source.path, line, last_line, text, validation, kind=Kind.FUNCTION)
        )
    return Reading(rules, notes)
