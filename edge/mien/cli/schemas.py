"""`mien schemas`: a JSON Schema file for each payload."""

import json
from argparse import Namespace

from mien.common.files import PUBLIC, write_if_changed
from mien.mqtt.schemas import schemas


def main(options: Namespace) -> int:
    for name, schema in schemas().items():
        path = options.folder / f"{name}.schema.json"
        write_if_changed(path, f"{json.dumps(schema, indent=1)}\n".encode(), PUBLIC)
        print(path)
    return 0
