"""Each check compares one compiler, or one stage of ours, with the evaluator."""
