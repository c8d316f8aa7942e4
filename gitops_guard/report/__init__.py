"""Turns a judgement into a report, masks the secrets in it, and writes it in each format."""
