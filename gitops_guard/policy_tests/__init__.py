"""`test`: runs a policy's own tests."""
