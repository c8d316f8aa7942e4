"""Evaluates Terraform source without providers, state or the `terraform` program. Values that need them are unknown."""
