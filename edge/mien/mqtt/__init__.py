"""Topics, payloads, the outbox and the MQTT link."""
