"""The commands, one module for each, and the options and output code that they share."""
