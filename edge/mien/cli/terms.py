"""`mien terms`: what an installation, a bundle, a kit or a wheel holds, and under what terms."""

from argparse import ArgumentParser, Namespace

from mien.cli.options import path
from mien.common.text import printable
from mien.deploy.host.terms.items import Item
from mien.deploy.host.terms.listing import file_items, installation_items


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=path,
        nargs="?",
        metavar="FILE",
        help="a bundle, a kit or mien's wheel (default: this installation)",
    )


def main(options: Namespace) -> int:
    items = file_items(options.file) if options.file else installation_items()
    for item in items:
        title = item.name if item.use == "open" else f"{item.name}  [{item.use}]"
        print(printable(title))
        for line in item.details:
            print(f"    {printable(line)}")
    print(f"\n{_verdict(items)}")
    return 0


def _verdict(items: list[Item]) -> str:
    uses = {item.use for item in items}
    if "non-commercial" in uses:
        return "NOT for commercial use. docs/terms.md says how to make a mien that is."
    if "unknown" in uses:
        return "Cannot tell whether this is for commercial use: some terms are unknown."
    return "mien finds no non-commercial terms here. Each of the terms above still applies."
