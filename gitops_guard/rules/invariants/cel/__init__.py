"""`cel`. Its engine is the extra `gitops-guard[cel]`, and is imported only for a policy that has such a rule."""
