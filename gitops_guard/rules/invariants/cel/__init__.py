"""The `cel` invariant. Its engine is in the extra `gitops-guard[cel]`, and is imported only if a policy needs it."""
