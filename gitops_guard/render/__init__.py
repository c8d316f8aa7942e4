"""Renders environments with the real kustomize and helm. `sources.py` lists the kinds of build."""
