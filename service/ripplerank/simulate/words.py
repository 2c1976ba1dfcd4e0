"""Readable names and sentences for a synthetic stream. No name is meant to be anyone's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column

_MOODS = """
    amber brisk calm dusty eager fuzzy gentle hazy icy jolly keen lunar misty nimble olive
    plucky quiet rusty sunny tidy upbeat velvet witty young zesty bold coral dapper early frosty
    golden
""".split()
_ANIMALS = """
    otter heron lynx marmot newt osprey panda quail raven stoat tapir urchin vole walrus yak
    zebra badger crane dingo egret ferret gecko hare ibis jackal koala lemur moth narwhal ocelot
    puffin robin seal toucan wren bison finch
""".split()
_PLACES = """
    Harbour Winter City Night Open Solar River Indie Street Green Summer Island Metro Retro
    Alpine Desert Ocean Campus Garden Market Forest Sunday Polar Urban Spring Coastal Valley
    Autumn Tiny
""".split()
_HAPPENINGS = """
    Festival Derby Strike Vote Storm Jazz Science Cinema Marathon Eclipse Recipes Transit Chess
    Comics Housing Robots Poetry Finals Outage Parade Budget Wildlife Launch Debate Murals
    Rescue Cycling Bakeoff Awards Cleanup Library
""".split()
_SENTENCES = [
    "Did not expect this today",
    "This deserves far more attention",
    "Live updates in this thread",
    "Here is what we know so far",
    "Best thing I have seen all week",
    "A short explainer, with pictures",
    "Who else is going?",
    "The numbers are in",
    "Worth five minutes of your time",
    "Still thinking about this",
]


def _compounds(count: int, first: list[str], second: list[str], joint: str) -> Column:
    """Distinct pairs of words, numbered once the pairs run out. The list lengths are coprime."""
    index = np.arange(count)
    lap = index // (len(first) * len(second))
    suffix = pc.if_else(lap > 0, pa.array(lap + 1).cast(pa.string()), "")
    parts = (
        pa.array(first).take(index % len(first)),
        joint,
        pa.array(second).take(index % len(second)),
    )
    return pc.binary_join_element_wise(*parts, suffix, "")


def handles(count: int) -> Column:
    return _compounds(count, _MOODS, _ANIMALS, "_")


def hashtags(count: int) -> Column:
    return pc.binary_join_element_wise("#", _compounds(count, _PLACES, _HAPPENINGS, ""), "")


def sentences(picks: Array) -> Column:
    return pa.array(_SENTENCES).take(picks % len(_SENTENCES))
