"""Runs a real Home Assistant, in its own venv. Prints each change, and obeys each line of input."""

import asyncio
import json
import logging
import sys
from pathlib import Path

import yaml
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import persistent_notification
from homeassistant.setup import async_setup_component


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


async def main(folder, broker_port, http_port, automation):
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    hass.bus.async_listen("state_changed", tell_change)
    persistent_notification.async_register_callback(hass, tell_notices)
    config = {
        "http": {"server_host": "127.0.0.1", "server_port": int(http_port)},
        "automation": [yaml.safe_load(Path(automation).read_text())],
    }
    for domain in ("homeassistant", "http", "persistent_notification", "mqtt"):
        assert await async_setup_component(hass, domain, config), domain
    if not hass.config_entries.async_entries("mqtt"):
        flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
        broker = {"broker": "127.0.0.1", "port": int(broker_port)}
        await hass.config_entries.flow.async_configure(flow["flow_id"], broker)
    assert await async_setup_component(hass, "automation", config)
    await hass.async_start()
    await hass.async_block_till_done()
    tell("core", "ready")
    while line := await hass.async_add_executor_job(sys.stdin.readline):
        service, entity = line.split()
        await hass.services.async_call(entity.partition(".")[0], service, {"entity_id": entity})
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(*sys.argv[1:]))
