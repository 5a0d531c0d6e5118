"""Runs a real Home Assistant, in its own venv. Prints each change, and obeys each line of input."""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import persistent_notification
from homeassistant.helpers import device_registry
from homeassistant.setup import async_setup_component
from phone import Phone

DOMAINS = ("homeassistant", "http", "persistent_notification", "mqtt", "automation", "frontend")
DOMAINS += ("notify", "mobile_app")
# A browser on this machine is let in as the only user.
LOGIN = {"type": "trusted_networks", "trusted_networks": ["127.0.0.1"], "allow_bypass_login": True}


def tell(name, state, **more):
    print(json.dumps({"name": name, "state": state, **more}, default=str), flush=True)


@core.callback
def tell_change(event):
    if state := event.data["new_state"]:
        tell(state.entity_id, state.state, attributes=dict(state.attributes))
    else:
        tell(event.data["entity_id"], "removed", attributes={})


@core.callback
def tell_notices(_, notices):
    for notice in notices.values():
        tell("notice", notice["message"])


async def started(folder, broker_port, http_port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [LOGIN], [])
    hass.bus.async_listen("state_changed", tell_change)
    persistent_notification.async_register_callback(hass, tell_notices)
    config = {
        "http": {"server_host": "127.0.0.1", "server_port": http_port},
        "lovelace": {"mode": "yaml"},
    }
    for domain in DOMAINS:
        assert await async_setup_component(hass, domain, config), domain
    if not hass.config_entries.async_entries("mqtt"):
        flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
        broker = {"broker": "127.0.0.1", "port": broker_port}
        await hass.config_entries.flow.async_configure(flow["flow_id"], broker)
    await hass.async_start()
    await hass.async_block_till_done()
    return hass


class Owner:
    """What the test can have the home's owner do."""

    def __init__(self, hass, url):
        self._hass = hass
        self._url = url
        self.phone = None

    async def call(self, service, data):
        await self._hass.services.async_call(*service.split("."), data, blocking=True)

    async def get_a_phone(self):
        user = await self._hass.auth.async_get_owner()
        lasting_token = await self._hass.auth.async_create_refresh_token(user, self._url)
        self.phone = Phone(self._url, self._hass.auth.async_create_access_token(lasting_token))
        await self.phone.connect()
        await self._hass.async_block_till_done()
        listening = self.phone.listen(lambda note: tell("phone", note["message"], **note))
        self._hass.async_create_background_task(listening, "phone")

    async def press(self, action):
        await self.phone.press(action)

    async def use_blueprint(self, inputs):
        """Phones and cameras are given by name, as the form shows them."""
        ids = {d.name: d.id for d in device_registry.async_get(self._hass).devices.values()}
        for key in inputs.keys() & {"phones", "cameras"}:
            inputs[key] = [ids[name] for name in inputs[key]]
        automation = {"alias": "mien", "use_blueprint": {"path": "mien.yaml", "input": inputs}}
        config = Path(self._hass.config.path("configuration.yaml"))
        config.write_text(json.dumps({"automation": [automation]}))
        await self.call("automation.reload", {})
        await self._hass.async_block_till_done()


async def main(folder, broker_port, http_port):
    hass = await started(folder, int(broker_port), int(http_port))
    if not await hass.auth.async_get_owner():
        await hass.auth.async_create_user("Kim", group_ids=["system-admin"])
    owner = Owner(hass, f"http://127.0.0.1:{http_port}")
    tell("core", "ready")
    while line := await hass.async_add_executor_job(sys.stdin.readline):
        deed, *arguments = json.loads(line)
        await getattr(owner, deed)(*arguments)
        tell("done", deed)
    if owner.phone:
        await owner.phone.close()
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("homeassistant.components.camera").setLevel(logging.CRITICAL)  # no TurboJPEG
    asyncio.run(main(*sys.argv[1:]))
