configuration:
  cameras:
    name: Cameras
    description: Each becomes a device of its own in Home Assistant.
    fields:
      device:
        name: Name
        description: Letters, digits, _ or -, such as hall
      source:
        name: Source
        description: An rtsp:// or http:// address, or usb:0
      rotate:
        name: Rotation
        description: Degrees clockwise that set the picture upright
