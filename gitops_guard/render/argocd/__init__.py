"""Implements the `argocd` source: builds Applications and ApplicationSets as Argo CD does."""
