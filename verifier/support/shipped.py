"""Where ruleproof's own code, rules and cases are."""

from pathlib import Path

CODE = Path(__file__).resolve().parents[1]
# A wheel holds them inside the package, and a checkout beside it.
_DATA = CODE if (CODE / "rules").is_dir() else CODE.parent
RULES, CORPUS = _DATA / "rules", _DATA / "corpus"
