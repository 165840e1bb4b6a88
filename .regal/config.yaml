capabilities:
  from:
    file: docs/capabilities.json
rules:
  idiomatic:
    # Folders are named by rule id, as users know them.
    directory-package-mismatch:
      level: ignore
    # The host finds the rules to run by their names.
    no-defined-entrypoint:
      level: ignore
  performance:
    # Bodies are ordered to fail fast: most loops are empty, and most assignments are also conditions.
    defer-assignment:
      level: ignore
    non-loop-expression:
      level: ignore
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  style:
    # A fallback reads best at the end of its chain.
    default-over-else:
      level: ignore
    # Functions read the object being judged.
    external-reference:
      level: ignore
    # A message stays on one line, so that it can be searched for.
    line-length:
      max-line-length: 180
      ignore:
        files: ["*_test.rego"]
    # One set of faults, in sections with their own helpers.
    messy-rule:
      ignore:
        files: ["**/invalid-placement/rule.rego"]
