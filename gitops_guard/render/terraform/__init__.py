"""Evaluates Terraform's source. No provider, state or program is needed, and what only those know is unknown."""
