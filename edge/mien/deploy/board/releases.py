"""The installed programs and bundles. One rename switches both. Standard library only.

programs/ID/            a venv; whole once it holds the file `whole`
releases/ID/program     a link to one of them
releases/ID/bundle.mien the user's own bundle, or a link to the program's built-in one
current                 a link to the last release that came up
"""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from mien.common.files import replacing, sync_folder

BUNDLE, PROGRAM, _WHOLE = "bundle.mien", "program", "whole"


class Releases:
    def __init__(self, home: Path) -> None:
        self._home, self._link = home.resolve(), home.resolve() / "current"

    @property
    def current(self) -> Path | None:
        return self._link.resolve() if self._link.exists() else None

    @property
    def own_bundle(self) -> Path | None:
        """The current bundle, if the user chose it. A new program must not replace that one."""
        bundle = self._link / BUNDLE
        return bundle if bundle.exists() and not bundle.is_symlink() else None

    def add_program(self, name: str, fill: Callable[[Path], None]) -> Path:
        """Built in place, since a venv cannot be moved."""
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
        suffix = hashlib.sha256(own_bundle).hexdigest()[:12] if own_bundle else "built-in"
        release = self._home / "releases" / f"{program.name}-{suffix}"
        if release != self.current:
            shutil.rmtree(release, ignore_errors=True)
            release.mkdir(parents=True)
            (release / PROGRAM).symlink_to(program)
            if own_bundle:
                with replacing(release / BUNDLE) as file:
                    file.write(own_bundle)
            else:
                (release / BUNDLE).symlink_to(built_in)
            for folder in (release, release.parent):
                sync_folder(folder)
        return release

    def make_current(self, release: Path) -> None:
        draft = self._link.with_name("next")
        draft.unlink(missing_ok=True)
        draft.symlink_to(release)
        draft.replace(self._link)
        sync_folder(self._home)

    def prune(self) -> None:
        """Remove all but the current release and its program."""
        kept = {self.current, (self._link / PROGRAM).resolve()}
        for folder in {*self._home.glob("releases/*"), *self._home.glob("programs/*")} - kept:
            (folder / _WHOLE).unlink(missing_ok=True)
            sync_folder(folder)
            shutil.rmtree(folder)
