"""A phone with the companion app, as Home Assistant's `mobile_app` integration knows one."""

import aiohttp

REGISTRATION = {
    "app_id": "io.homeassistant.companion.android",
    "app_name": "Home Assistant",
    "app_version": "2025.4",
    "device_id": "a-phone",
    "device_name": "Kim's phone",
    "manufacturer": "Any",
    "model": "Any",
    "os_name": "Android",
    "os_version": "35",
    "app_data": {"push_websocket_channel": True},
}


class Phone:
    """It takes its notifications over the local channel, so nothing leaves the machine."""

    def __init__(self, url, token):
        self._token = token
        self._session = aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"})

    async def connect(self):
        answer = await self._session.post("/api/mobile_app/registrations", json=REGISTRATION)
        self._webhook_id = (await answer.json())["webhook_id"]
        self._socket = await self._session.ws_connect("/api/websocket")
        await self._socket.receive()
        await self._socket.send_json({"type": "auth", "access_token": self._token})
        await self._socket.receive()
        channel = {"type": "mobile_app/push_notification_channel", "webhook_id": self._webhook_id}
        await self._socket.send_json({"id": 1, **channel})
        assert (await self._socket.receive_json())["success"]

    async def listen(self, on_notification):
        async for message in self._socket:
            on_notification(message.json()["event"])

    async def press(self, action):
        event = {"event_type": "mobile_app_notification_action", "event_data": {"action": action}}
        request = {"type": "fire_event", "data": event}
        await self._session.post(f"/api/webhook/{self._webhook_id}", json=request)

    async def close(self):
        await self._socket.close()
        await self._session.close()
