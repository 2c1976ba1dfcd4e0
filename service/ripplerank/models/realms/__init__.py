"""GBT: the interests that users share, and those that are their own (thesis, chapter 7)."""
