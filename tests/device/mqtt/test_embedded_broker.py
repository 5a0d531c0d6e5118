import pytest

from mien.common.errors import MienError
from mien.mqtt.config import MqttConfig
from mien.mqtt.conversation import check_round_trip
from mien.mqtt.embedded_broker import embedded_broker


def test_with_a_password_the_machines_other_users_are_kept_out():
    with embedded_broker(password="right") as url:
        check_round_trip(MqttConfig(broker=url, username="demo", password="right"), "demo")
        for login in ({}, {"username": "demo", "password": "wrong"}):
            with pytest.raises(MienError):
                check_round_trip(MqttConfig(broker=url, **login), "demo")
