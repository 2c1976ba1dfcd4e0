"""Events made from columns, for generators and experiments."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Column
from ripplerank.events.batch import SCHEMA, Batch


def batch_of(columns: dict[str, Column]) -> Batch:
    """Columns that are not given are null. Numbers given for text become their digits."""
    size = len(columns["time"])
    columns = columns | {"received": columns["time"], "position": np.arange(size)}
    filled = [
        pc.cast(columns[one.name], one.type) if one.name in columns else pa.nulls(size, one.type)
        for one in SCHEMA
    ]
    return Batch(pa.record_batch(filled, schema=SCHEMA))
