"""A mien that holds a user's bundle in place of every file that is under non-commercial terms."""

import hashlib
import io
import re
import zipfile
from email import message_from_bytes

from mien.common.errors import MienError
from mien.deploy.host.kit import Files
from mien.deploy.host.own_wheel import INFO, METADATA, version_of
from mien.deploy.host.terms.bundles import SAMPLE_MEMBER, BundleTerms
from mien.deploy.host.terms.known import BUNDLE, MIGRATIONS, NO_MIGRATIONS, SAMPLE, package_items

_NOTICE = f"{INFO}licenses/NOTICE.md"
# In NOTICE.md, from this heading to the next.
_DATA_SECTION = re.compile(r"^## Files computed from data sets\r?\n.*?(?=^## )", re.M | re.S)


def standalone(package: Files, bundle: bytes) -> Files:
    """Raises MienError unless the result is free of non-commercial terms."""
    terms = BundleTerms.read(bundle)
    _check_bundle(terms)
    items = package_items(package)
    if unknown := [item.name for item in items if item.use == "unknown"]:
        raise MienError(f"{unknown[0]}: is no file of mien's, so its terms are unknown; remove it")
    bound = {item.name for item in items if item.use != "open"}
    files = {name: content for name, content in package.items() if name not in bound}
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        files |= {BUNDLE: bundle, SAMPLE: archive.read(SAMPLE_MEMBER), MIGRATIONS: NO_MIGRATIONS}
    return files | {METADATA: _metadata(package, bundle), _NOTICE: _notice(package[_NOTICE], terms)}


def _check_bundle(terms: BundleTerms) -> None:
    if terms.forbidding_lines:
        raise MienError(
            f"the bundle {terms.name} is itself not for commercial use"
            f" ({' '.join(terms.forbidding_lines)}); train one on your own data alone"
        )
    if terms.unstated_lines:
        raise MienError(
            f"the bundle {terms.name} does not state all of its terms"
            f" ({' '.join(terms.unstated_lines)}); give them in its recipe, and train it again"
        )
    if not terms.has_face_models:
        raise MienError(
            f"the bundle {terms.name} needs mien's built-in face models, which are non-commercial;"
            " add [face_models] to its recipe, and train it again"
        )


def _metadata(package: Files, bundle: bytes) -> bytes:
    """With a version of its own, or pip would leave an installed mien as it is."""
    metadata = message_from_bytes(package[METADATA])
    public_version, _, _ = version_of(package).partition("+")
    bundle_hash = hashlib.sha256(bundle).hexdigest()[:12]
    metadata.replace_header("Version", f"{public_version}+standalone.b{bundle_hash}")
    licences = metadata["License-Expression"].replace("CC-BY-NC-SA-4.0", "LicenseRef-see-NOTICE")
    metadata.replace_header("License-Expression", licences)
    metadata.set_payload("")  # the README, which tells of files that are not here
    return metadata.as_bytes(policy=metadata.policy.clone(max_line_length=0))


def _notice(whole: bytes, terms: BundleTerms) -> bytes:
    lines = [f"- {line}" for line in terms.provenance + terms.terms.splitlines()]
    section = "\n".join(
        ["## Files computed from data sets", "", f"`{BUNDLE}` and `{SAMPLE}`:", "", *lines, "\n"]
    )
    return _DATA_SECTION.sub(lambda _: section, whole.decode()).encode()
