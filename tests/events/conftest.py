import pytest

from ripplerank.events.batch import Batch
from ripplerank.events.files import read_files
from ripplerank.events.reading import Reading


@pytest.fixture
def read(tmp_path):
    """Reads bytes, or text, as a file."""

    def read(data, **reading):
        path = tmp_path / "input"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return Batch.join(list(read_files([path], reading=Reading(**reading))))

    return read
