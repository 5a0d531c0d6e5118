"""Throwaway Debian systems, booted with their own systemd in a network of loopback alone."""

import ctypes
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from support import ROOT, wait_until

_NEW_NETWORK = 0x40000000
_CGROUPS = Path("/sys/fs/cgroup")


def debian_root(suite, packages, *options):
    """Made once, and kept in .cache."""
    recipe = [f"--include={','.join(packages)}", *options, suite]
    root = ROOT / ".cache/roots" / f"{suite}-{hashlib.sha256(str(recipe).encode()).hexdigest()[:8]}"
    if not root.exists():
        draft = root.with_suffix(".part")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        subprocess.run(["mmdebstrap", "--quiet", *recipe, draft], check=True)
        draft.rename(root)
    return root


@contextmanager
def loopback_only():
    """For this thread and all that it starts, so that no package index can be reached."""
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(_NEW_NETWORK) == 0, "this needs root"
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), _NEW_NETWORK) == 0


class Board:
    """`root` and `home` are the board's / and /root, as the host sees them."""

    def __init__(self, root, start):
        self.root = root
        self.home = root / "root"
        self._start = start
        self._machine = None
        # With no systemd on the host to give the container control groups, it needs its own.
        trees = [] if Path("/run/systemd/system").exists() else ["", "systemd", "unified"]
        self._groups = [
            _CGROUPS / tree / f"mien-test-{os.getpid()}"
            for tree in trees
            if (_CGROUPS / tree / "cgroup.procs").exists()
        ]

    def power_on(self, *kernel_options):
        for group in self._groups:
            group.mkdir(exist_ok=True)
        join = "".join(f"echo $$ >{group}/cgroup.procs; " for group in self._groups)
        in_its_groups = ["sh", "-c", f'{join}exec "$@"', "sh"]
        options = ["--register=no", "--console=passive", "--resolv-conf=off", "--link-journal=no"]
        if self._groups:
            options.append("--keep-unit")
        self._machine = self._start(
            *in_its_groups,
            *("systemd-nspawn", "--boot", *options, "-D", self.root),
            *kernel_options,
            env=os.environ | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"},
            stdin=subprocess.DEVNULL,
        )
        return self._machine

    def boot(self):
        self.power_on()
        wait_until(
            lambda: self._init() and self.run("systemctl is-active basic.target").returncode == 0
        )

    def _init(self):
        """The pid of the board's systemd, once it runs."""
        pid = self._machine.process.pid
        assert self._machine.process.poll() is None, self._machine.stderr
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(OSError):
                if Path(f"/proc/{child}/comm").read_text() == "systemd\n":
                    return int(child)
        return None

    def cut_power(self):
        if self._machine and self._machine.process.poll() is None:
            os.kill(wait_until(self._init), signal.SIGKILL)
            self._machine.wait()
        for group in filter(Path.exists, self._groups):
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)

    def command(self, line):
        path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
        enter = (
            f"nsenter --target {self._init()} --mount --uts --ipc --pid --root --wd env -i {path}"
        )
        return [*shlex.split(enter), "LANG=C.UTF-8", "sh", "-c", line]

    def run(self, line):
        return subprocess.run(self.command(line), capture_output=True, text=True, timeout=600)

    def service_property(self, name):
        return self.output(f"systemctl show --value --property={name} mien")

    def output(self, line):
        """All that a command prints. It must succeed."""
        done = self.run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        return (done.stdout + done.stderr).removesuffix("\n")
