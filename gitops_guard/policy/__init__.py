"""Loads a policy: reads its YAML, validates it, and compiles it into typed rules."""
