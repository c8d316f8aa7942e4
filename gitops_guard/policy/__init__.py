"""From a policy's text to typed rules."""
