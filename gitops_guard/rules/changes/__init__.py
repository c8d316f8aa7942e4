"""The rules that judge each change: permits, forbids, rates, the budget, and `fragile` warnings."""
