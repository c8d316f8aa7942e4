"""The work tree and its policy. `lint`, `scope`, `replay` and `test` share this package."""
