"""The mutual dependency model (thesis, chapter 3): spread along follows, without reposts."""
