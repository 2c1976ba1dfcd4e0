"""Items: each spelling is turned into its key once, and the commonest is the one shown."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, grown, numbers
from ripplerank.engine.names import Names
from ripplerank.events.items import item_keys

_PATTERNS = {"hashtag": "^#", "link": "^https?://"}


class Vocabulary:
    def __init__(self, kinds: tuple[str, ...]) -> None:
        self.keys = Names()
        self.exclusions: frozenset[str] = frozenset()
        self.uses = np.zeros(1, np.int64)  # live instances, by spelling
        self._unwanted = "|".join(form for kind, form in _PATTERNS.items() if kind not in kinds)
        self._spellings = Names()
        self._item = np.zeros(1, np.int32)  # by spelling; 0 for a kind that is not counted

    def number(self, spellings: Column) -> Array:
        known = len(self._spellings)
        numbered = self._spellings.number(spellings)
        size = len(self._spellings)
        if size > known:
            keys = item_keys(self._spellings.column()[known:])
            if self._unwanted:
                keys = pc.if_else(pc.match_substring_regex(keys, self._unwanted), None, keys)
            self._item, self.uses = grown(self._item, size), grown(self.uses, size)
            self._item[known:size] = self.keys.number(keys)
        return numbered

    def counted_items(self) -> Array:
        """The item of each spelling, or 0 where it does not count."""
        items = self._item[: len(self._spellings)]
        if not self.exclusions:
            return items
        excluded = self.keys.find(pa.array(self.exclusions, pa.string()))
        return np.where(np.isin(items, excluded), np.int32(0), items)

    def labels(self, items: Array) -> Column:
        """The commonest live spelling of each hashtag, and the key of anything else."""
        wanted = np.zeros(len(self.keys), bool)
        wanted[items] = True
        spellings = np.flatnonzero(wanted[self._item[: len(self._spellings)]])
        texts = self._spellings.column().take(spellings)
        table = pa.table(
            {"item": self._item[spellings], "uses": -self.uses[spellings], "text": texts}
        )
        order = numbers(
            pc.sort_indices(table, [(name, "ascending") for name in table.schema.names])
        )
        best = order[np.searchsorted(self._item[spellings][order], items)]
        keys = self.keys.column().take(items)
        return pc.if_else(pc.starts_with(keys, "#"), texts.take(best), keys)

    def keep(self, *uses: Array) -> Array:
        """Forget all other spellings, and the counts of uses."""
        renumbered = self._spellings.keep(*uses)
        item = np.zeros(len(self._spellings), np.int32)
        item[renumbered] = self._item[: len(renumbered)]
        item[0] = 0
        self._item = self.keys.keep(item)[item]
        self.uses = np.zeros(len(item), np.int64)
        return renumbered
