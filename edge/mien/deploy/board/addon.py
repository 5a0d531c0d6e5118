"""mien as a Home Assistant add-on: its options, the Supervisor's broker, and giving root up."""

import json
import logging
import os
import pwd
import time
from pathlib import Path
from typing import Literal
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from pydantic import BaseModel, Field, ValidationError

from mien.common.address import Address
from mien.common.errors import MienError
from mien.common.key_errors import explain_key_error
from mien.common.limits import MAX_CONFIG_BYTES
from mien.common.strict_toml import Table, read_toml
from mien.mqtt.config import MqttConfig
from mien.runtime.config import Config

log = logging.getLogger(__name__)
# At a boot, the broker's add-on may still be starting.
BROKER_WITHIN_S = 60.0
ASK_EVERY_S = 2.0
ANSWER_WITHIN_S = 10.0


class _CameraOption(BaseModel):
    device: str
    source: str = Field(repr=False)
    rotate: Literal["0", "90", "180", "270"] | None = None

    def as_table(self) -> Table:
        table: Table = {"device": self.device, "source": self.source}
        if self.rotate:
            table["camera"] = {"rotate": int(self.rotate)}
        return table


class _Options(BaseModel):
    """As the schema in firmware_config/addon/config.yaml has them."""

    cameras: list[_CameraOption]


class _BrokerService(BaseModel):
    host: str
    port: int
    ssl: bool = False
    username: str | None = Field(default=None, repr=False)
    password: str | None = Field(default=None, repr=False)


def read_settings(options_file: Path, config_file: Path) -> Config:
    """The cameras of the options, after any of the config file, which need not exist."""
    cameras, config = _read_options(options_file)

    def with_cameras(table: Table) -> Table:
        own = table.get("cameras", [])
        return table | {"cameras": own + cameras} if isinstance(own, list) else table

    if config_file.exists():
        config = read_toml(config_file, Config, with_cameras)
    if not (config.cameras or "source" in config.model_fields_set):
        raise MienError("cameras: there is none; add one under the add-on's Configuration")
    return config


def _read_options(options_file: Path) -> tuple[list[Table], Config]:
    """The cameras' tables, and a config of them alone, whose mistakes can only be theirs."""
    try:
        options = _Options.model_validate_json(options_file.read_bytes())
        cameras = [camera.as_table() for camera in options.cameras]
        return cameras, Config.model_validate({"cameras": cameras})
    except ValidationError as error:
        raise MienError(f"the add-on's options: {explain_key_error(error, Config)}") from None


def with_supervisors_broker(mqtt: MqttConfig, supervisor_url: str) -> MqttConfig:
    """A broker that the config file names goes first."""
    if mqtt.broker:
        return mqtt
    service = _await_broker(supervisor_url)
    broker = Address("mqtts" if service.ssl else "mqtt", service.host, service.port)
    login = {"username": service.username, "password": service.password}
    return mqtt.model_copy(update={"broker": broker, **login})


def _await_broker(supervisor_url: str) -> _BrokerService:
    deadline_s = time.monotonic() + BROKER_WITHIN_S
    log.info("asking the Supervisor for its broker")
    while True:
        try:
            return _ask_for_broker(supervisor_url)
        except HTTPError as error:
            fault = f"has no broker to give (status {error.code})"
        except OSError:
            fault = "does not answer"
        if time.monotonic() >= deadline_s:
            raise MienError(
                f"the Supervisor {fault}; start the Mosquitto broker add-on,"
                " or set mqtt.broker in this add-on's mien.toml"
            )
        time.sleep(ASK_EVERY_S)


def _ask_for_broker(supervisor_url: str) -> _BrokerService:
    token = os.environ.get("SUPERVISOR_TOKEN", "")
    request = Request(f"{supervisor_url}/services/mqtt", None, {"Authorization": f"Bearer {token}"})
    with build_opener(ProxyHandler({})).open(request, timeout=ANSWER_WITHIN_S) as answer:
        content = answer.read(MAX_CONFIG_BYTES)
    try:
        return _BrokerService.model_validate(json.loads(content)["data"])
    except (ValueError, KeyError, TypeError):
        raise MienError("the Supervisor's answer is not understood; update mien") from None


def become(user: str, home: Path) -> None:
    """Hand `home` to the user, and go on as them, with the right to open the USB cameras."""
    account = pwd.getpwnam(user)
    for path in (home, *home.rglob("*")):  # a backup that is restored may belong to root
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    # The numbers of a device's group are the host's, and mean nothing to the image.
    os.setgroups(sorted({device.stat().st_gid for device in Path("/dev").glob("video*")}))
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.environ["HOME"] = str(home)
    os.environ.pop("SUPERVISOR_TOKEN", None)
