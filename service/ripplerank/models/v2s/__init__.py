"""V2S (thesis, chapter 5): virality and susceptibility, topic by topic."""
