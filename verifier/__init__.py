"""ruleproof. The command line is the public interface; these modules are internal."""
