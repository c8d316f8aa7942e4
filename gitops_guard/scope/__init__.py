"""`scope`: shows an agent or an auditor what may change right now."""
