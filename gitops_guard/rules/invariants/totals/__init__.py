"""The code that `ceiling` and `floor` share: a sum of terms, and a limit."""
