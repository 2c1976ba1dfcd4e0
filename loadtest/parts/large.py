"""File to rankings at ten times the thesis month, once each."""

from loadtest.parts import files

# ZINCRBY is left out: it has lost on the month, and no event costs it less on a larger stream.
PEERS = ("pathway", "flink", "bytewax")
PATIENCE = 5


def measure(servers):
    return files.measure(servers, {"ten months' worth": PEERS}, repeats=1, patience=PATIENCE)
