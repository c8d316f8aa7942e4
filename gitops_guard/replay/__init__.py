"""`replay`: judges past commits by today's policy."""
