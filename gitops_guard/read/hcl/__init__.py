"""Parses and edits HCL, the language of Terraform and OpenTofu.

These modules are loaded only if the policy has a `terraform` source.
"""
