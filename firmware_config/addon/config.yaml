# `make addon` puts this together with the container's files. docs/containers.md describes it.
name: mien
version: "0.2.0"
slug: mien
description: A private sensor for facial expression and signs of anxiety, on the cameras you have
arch: [aarch64, amd64]
stage: experimental
services: ["mqtt:want"]
ingress: true
ingress_port: 8099
panel_icon: mdi:emoticon-neutral-outline
panel_title: mien
video: true
timeout: 20
map:
  - type: addon_config
# Erasing the history could not reach a copy in a backup.
backup_exclude: ["*/history.*", "*/*.unmarked.json", "*/*outbox.*"]
options:
  cameras: []
schema:
  cameras:
    - device: match(^[A-Za-z0-9_-]{1,64}$)
      source: str
      rotate: list(0|90|180|270)?
