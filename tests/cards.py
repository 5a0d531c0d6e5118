"""Stand-ins for the boot partitions that Raspberry Pi OS and Imager make, and a device file."""

from mien.common.strict_toml import to_toml

SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
AWKWARD_WIFI = {
    "name": ' Zoë\'s "café" $HOME;# ',
    "password": " pa$$ `w` \"é\\n' #;",
    "country": "GB",
}
COMMAND_LINE = "console=tty1 root=PARTUUID=0a1b2c3d-02 rootfstype=ext4 fsck.repair=yes rootwait"
IMAGERS_OPTIONS = (
    "systemd.run=/boot/firstrun.sh systemd.run_success_action=reboot"
    " systemd.unit=kernel-command-line.target"
)
_BOOKWORM = {"issue.txt": "Raspberry Pi reference 2025-05-13\n", "cmdline.txt": f"{COMMAND_LINE}\n"}
_TRIXIE = _BOOKWORM | {
    "issue.txt": "Raspberry Pi reference 2025-12-04\n",
    "user-data": "#cloud-config\n\n# All is commented out.\n#hostname: raspberrypi\n",
    "meta-data": "dsmode: local\ninstance_id: rpios-image\n",
    "network-config": "# All is commented out.\n",
}
CARDS = {
    "bookworm": _BOOKWORM,
    "bookworm-imager": _BOOKWORM
    | {
        "cmdline.txt": f"{COMMAND_LINE} {IMAGERS_OPTIONS}\n",
        "firstrun.sh": "#!/bin/sh\n\nset +e\n\necho porch >/etc/hostname\n"
        "rm -f /boot/firstrun.sh\nsed -i 's| systemd.run.*||g' /boot/cmdline.txt\nexit 0\n",
    },
    "trixie": _TRIXIE,
    "trixie-imager": _TRIXIE
    | {
        "meta-data": "instance-id: rpi-imager-1\n",
        "user-data": '#cloud-config\nhostname: porch\nkeyboard:\n  layout: "no"\n'
        'users:\n- name: zoe\n  gecos: Zoë\n  lock_passwd: false\n  passwd: "$y$j9T$a$b"\n'
        "bootcmd:\n- [touch, /run/own]\nruncmd:\n- [sh, -c, 'echo $HOME']\n",
    },
}


def write_card(folder, kind):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (CARDS[kind] | {"config.txt": "arm_64bit=1\n", "kernel8.img": ""}).items():
        (folder / name).write_bytes(text.encode())
    return folder


def fix_up_as_bookworms_initramfs_does(boot):
    """It moves Imager's paths, and cuts firstrun.sh off where that removes itself."""
    line = boot / "cmdline.txt"
    script = boot / "firstrun.sh"
    if "systemd.run=/boot/firstrun.sh" in line.read_text():
        line.write_text(line.read_text().replace("/boot/", "/boot/firmware/"))
        script.write_text(
            script.read_text().partition("rm -f /boot/firstrun.sh")[0]
            + f"rm -f /boot/firmware/{script.name}\n"
            + f"sed -i 's| systemd\\.[^ ]*||g' /boot/firmware/{line.name}\n"
        )


def write_device_file(path, **changes):
    """A change to None leaves that key out."""
    table = {
        "device": "hall",
        "mqtt": {"broker": "mqtt://127.0.0.1:1", "username": "me", "password": "hunter2"},
        "wifi": AWKWARD_WIFI,
        "ssh": {"key": f"{SSH_KEY} me@laptop"},
    } | changes
    given = {key: value for key, value in table.items() if value is not None}
    path.write_bytes(to_toml(given).encode())
    return path
