"""Models that are fitted to a stretch of the stream. The live path imports none of them."""
