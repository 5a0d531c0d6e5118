"""A bundle's terms, from its manifest alone, so that a bundle of any age can be read."""

import io
import re
import zipfile

from pydantic import BaseModel

from mien.deploy.host.terms.items import Item, Use, forbids_commerce

SAMPLE_MEMBER = "sample.mp4"
_FACE_FOLDER = "face/"
# What training writes where a recipe gives no terms for first weights or for a folder of faces.
_NOT_STATED = re.compile(r"(\w+ \w+: the terms of .*|The terms of the user's own faces) apply\.")


class BundleTerms(BaseModel):
    name: str
    provenance: list[str]
    terms: str
    sha256: dict[str, str]

    @classmethod
    def read(cls, bundle: bytes) -> "BundleTerms":
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            return cls.model_validate_json(archive.read("manifest.json"))

    @property
    def has_face_models(self) -> bool:
        return any(member.startswith(_FACE_FOLDER) for member in self.sha256)

    @property
    def forbidding_lines(self) -> list[str]:
        return [line for line in self.terms.splitlines() if forbids_commerce(line)]

    @property
    def unstated_lines(self) -> list[str]:
        return [line for line in self.terms.splitlines() if _NOT_STATED.fullmatch(line)]

    @property
    def use(self) -> Use:
        if self.forbidding_lines:
            return "non-commercial"
        return "unknown" if self.unstated_lines else "open"

    def as_item(self, name: str) -> Item:
        return Item(name, self.use, [*self.provenance, *self.terms.splitlines()])
