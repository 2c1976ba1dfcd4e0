"""CBS: which camp each user is in (thesis, chapter 6)."""
