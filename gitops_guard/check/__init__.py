"""Runs a check: takes a proposal, chooses the policy, judges the changes, and builds the report."""
