- id: ruleproof
  name: ruleproof
  description: Proves the project's rewrite rules, and fails on a fault that is not in the baseline.
  entry: ruleproof verify --config .
  language: python
  # A change to any file, or its removal, can affect the rules in another one.
  pass_filenames: false
  always_run: true
