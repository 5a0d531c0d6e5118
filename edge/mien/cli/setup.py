"""`mien setup`, which mien-setup.service calls at every boot of a provisioned card."""

from argparse import Namespace

from mien.deploy.board.setup import set_up


def main(options: Namespace) -> int:
    return 0 if set_up(options.boot) else 1
