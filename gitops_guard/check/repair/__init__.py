"""Finds one repair for the whole change, by editing the files' text and judging the result like any proposal."""
