"""`mien addon`: `mien run`, as Home Assistant's Supervisor starts it. Its image has the options."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mien.cli.terminal import stop_on_signal
from mien.deploy.board import addon
from mien.runtime.process import run_devices
from mien.web.config import ViewConfig


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--options", type=Path, required=True, help="in the add-on's data folder")
    parser.add_argument("--config", type=Path, required=True, help="further settings, if any")
    parser.add_argument("--supervisor", required=True, help="the address of its API")
    parser.add_argument("--view", required=True, help="where ingress expects the page")
    parser.add_argument("--proxy", required=True, help="the IP address that ingress comes from")
    parser.add_argument("--user", help="whom to run as, in place of root")


def main(options: Namespace) -> int:
    config = addon.read_settings(options.options, options.config)
    mqtt = addon.with_supervisors_broker(config.mqtt, options.supervisor)
    view = ViewConfig.model_validate({"address": options.view, "proxy": options.proxy})
    if options.user:
        addon.become(options.user, home=options.options.parent)
    run_devices(config.model_copy(update={"mqtt": mqtt, "view": view}), stop_on_signal())
    return 0
