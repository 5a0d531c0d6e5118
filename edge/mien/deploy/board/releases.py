"""The installed programs and bundles. One rename switches both. Standard library only.

programs/ID/              a venv; whole once it holds the file `whole`
releases/ID/program       a link to one of them
releases/ID/bundle.mien   the user's own bundle, or a link to the program's built-in one
current                   a link to the last release that came up
"""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from mien.common.files import PUBLIC, sync_folder, write_if_changed

BUNDLE = "bundle.mien"
PROGRAM = "program"
_WHOLE = "whole"


class Releases:
    def __init__(self, home: Path) -> None:
        self._home = home.resolve()
        self._current_link = self._home / "current"

    @property
    def current(self) -> Path | None:
        return self._current_link.resolve() if self._current_link.exists() else None

    @property
    def current_program(self) -> Path | None:
        return (self.current / PROGRAM).resolve() if self.current else None

    @property
    def own_bundle(self) -> Path | None:
        """The current bundle, if the user chose it. A new program must not replace that one."""
        bundle = self._current_link / BUNDLE
        is_built_in = bundle.is_symlink()
        return bundle if bundle.exists() and not is_built_in else None

    def add_program(self, name: str, fill: Callable[[Path], None]) -> Path:
        """`fill` builds it in place, since a venv cannot be moved."""
        program = self._home / "programs" / name
        if not (program / _WHOLE).exists():
            self.prune()
            program.mkdir(parents=True)
            fill(program)
            os.sync()
            (program / _WHOLE).touch()
            sync_folder(program)
        return program

    def add_release(self, program: Path, built_in: Path, own_bundle: bytes | None) -> Path:
        """The same program and bundle always give the same folder."""
        suffix = hashlib.sha256(own_bundle).hexdigest()[:12] if own_bundle else "built-in"
        release = self._home / "releases" / f"{program.name}-{suffix}"
        if release == self.current:
            return release
        shutil.rmtree(release, ignore_errors=True)
        release.mkdir(parents=True)
        (release / PROGRAM).symlink_to(program)
        if own_bundle:
            write_if_changed(release / BUNDLE, own_bundle, PUBLIC)
        else:
            (release / BUNDLE).symlink_to(built_in)
        sync_folder(release)
        sync_folder(release.parent)
        return release

    def make_current(self, release: Path) -> None:
        draft = self._home / "next"
        draft.unlink(missing_ok=True)
        draft.symlink_to(release)
        draft.replace(self._current_link)
        sync_folder(self._home)

    def prune(self) -> None:
        """Remove all but the current release and its program."""
        in_use = {self.current, self.current_program}
        for folder in [*self._home.glob("releases/*"), *self._home.glob("programs/*")]:
            if folder not in in_use:
                # First, so that what a power cut leaves behind does not count as whole.
                (folder / _WHOLE).unlink(missing_ok=True)
                sync_folder(folder)
                shutil.rmtree(folder)
