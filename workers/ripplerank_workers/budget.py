"""Keeping a recurring job to a share of the time."""

from ripplerank.times import SECOND


class Budget:
    def __init__(self, every: int = SECOND // 4) -> None:
        """However cheap the job, it is due no more often than `every`."""
        self._every = every
        self.began = self.cost = 0

    def allows(self, now: int, share: float) -> bool:
        return not 0 <= now - self.began < max(self._every, self.cost / share)

    def spent(self, began: int, ended: int) -> None:
        self.began, self.cost = began, ended - began
