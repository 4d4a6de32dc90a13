"""The ways in which well-formed input fails to compile."""


class RuleFailure(Exception):
    """The rules are at fault, not the expression. The command line exits with status 1."""


class RulesRefused(RuleFailure):
    """A rule has no proof. The message shows each such rule, with its counterexample."""


class StepLimit(RuleFailure):
    """The rules did not stop rewriting."""
