# mien, with a broker of its own. docs/containers.md says how to start it.
name: mien

services:
  mien:
    build:
      context: ../..
      dockerfile: firmware_config/container/Dockerfile
    image: mien
    pull_policy: build
    restart: unless-stopped
    depends_on: [mosquitto]
    environment:
      MIEN_MQTT_PASSWORD: ${MQTT_PASSWORD:?put MQTT_PASSWORD into .env}
      TZ: ${TZ:-UTC}
    volumes:
      - type: bind
        source: ./mien.toml
        target: /config/mien.toml
        read_only: true
      - data:/data
    ports:
      - ${PAGE_HOST:-127.0.0.1}:8765:8765
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    ulimits: {core: 0} # a core dump would put pictures on the disk
    # For a USB camera, with the number that `getent group video` prints:
    # devices: [/dev/video0]
    # group_add: ["44"]

  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    user: mosquitto
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?put MQTT_PASSWORD into .env}
    command:
      - sh
      - -ec
      - |
        umask 077
        rm -f /tmp/passwords
        printf '%s\n' "$$MQTT_PASSWORD" "$$MQTT_PASSWORD" | mosquitto_passwd -c /tmp/passwords mien
        exec mosquitto -c /etc/mien-mosquitto.conf
    volumes:
      - ./mosquitto.conf:/etc/mien-mosquitto.conf:ro
      - broker:/mosquitto/data
    ports:
      - ${BROKER_HOST:-127.0.0.1}:1883:1883

volumes:
  data:
  broker:
