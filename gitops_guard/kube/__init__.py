"""Holds facts about Kubernetes, Flux, Argo CD and Terraform: their kinds, their fields, and what those do."""
