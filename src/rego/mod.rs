//! Rego with OPA's answers.
