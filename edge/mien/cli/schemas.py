"""`mien schemas`: a JSON Schema file for each payload."""

import json
from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.common.files import PUBLIC, write_if_changed
from mien.mqtt.schemas import schemas


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=path, metavar="FOLDER")


def main(options: Namespace) -> int:
    for name, schema in schemas().items():
        file = options.folder / f"{name}.schema.json"
        write_if_changed(file, f"{json.dumps(schema, indent=1)}\n".encode(), PUBLIC)
        print(file)
    return 0
