import json
from pathlib import Path

import click

lazy from ripplerank_workers.schemas import documents


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, writable=True, path_type=Path))
def schemas(folder: Path) -> None:
    """Write the score topics' JSON Schemas and AsyncAPI document into FOLDER."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents().items():
        (folder / name).write_text(json.dumps(document, indent=2) + "\n")


COMMANDS = [schemas]
