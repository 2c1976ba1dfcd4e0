"""The live scores, in numpy and numba. Nothing here does I/O, and one thread does all writing."""
