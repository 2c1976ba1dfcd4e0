"""File to rankings at ten times the thesis month, once each."""

from loadtest.parts import files


def measure(servers):
    return files.measure(servers, {"ten months' worth": files.LARGE}, repeats=1)
