"""A recording's alerts and signs as annotations for ELAN, in its format EAF 3.0."""

import itertools
import mimetypes
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mien import __version__
from mien.study.measures.findings import Findings
from mien.study.measures.signs import SIGNS

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": (
        "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
    )
}
_TIER_TYPE = "mien"
_MS_A_SECOND = 1000
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class _Annotation(NamedTuple):
    start_ms: int
    end_ms: int
    text: str


def elan_document(findings: Findings, video: Path, folder: Path, time: str) -> bytes:
    """It has a tier for each track's alerts, and for each of its signs. It will lie in `folder`."""
    tiers = _tiers(findings)
    document = Element("ANNOTATION_DOCUMENT", _SCHEMA)
    document.attrib |= {
        "AUTHOR": f"mien {__version__}",
        "DATE": time,
        "FORMAT": "3.0",
        "VERSION": "3.0",
    }
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(header, "MEDIA_DESCRIPTOR", _media(video, folder))
    last_id = SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId")
    last_id.text = str(sum(map(len, tiers.values())))
    _add_tiers(document, tiers)
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TIER_TYPE, TIME_ALIGNABLE="true")
    indent(document)
    return bytes(tostring(document, encoding="UTF-8", xml_declaration=True))


def _tiers(findings: Findings) -> dict[str, list[_Annotation]]:
    tiers = defaultdict(list)
    for episode in findings.episodes:
        annotation = _annotation(episode.start_s, episode.end_s, episode.reason)
        tiers[f"track {episode.track} alert"].append(annotation)
    for track, index, start_s, end_s in findings.signs.shown.tolist():
        name = SIGNS[index].name
        tiers[f"track {track} {name}"].append(_annotation(start_s, end_s, name))
    return dict(sorted(tiers.items()))


def _annotation(start_s: float, end_s: float, text: str) -> _Annotation:
    """ELAN takes none that has no length."""
    start_ms = round(start_s * _MS_A_SECOND)
    return _Annotation(start_ms, max(round(end_s * _MS_A_SECOND), start_ms + 1), text)


def _media(video: Path, folder: Path) -> dict[str, str]:
    """ELAN tries the relative address if the study has moved.

    It takes both as plain paths, and would not find a name with %20 for a space.
    """
    video = video.resolve()
    mime_type, _ = mimetypes.guess_type(video)
    media = {"MEDIA_URL": unquote(video.as_uri()), "MIME_TYPE": mime_type or "video/*"}
    if video.drive == folder.resolve().drive:
        relative = Path(os.path.relpath(video, folder.resolve()))
        media["RELATIVE_MEDIA_URL"] = relative.as_posix()
    return {name: _NOT_IN_XML.sub("?", text) for name, text in media.items()}


def _add_tiers(document: Element, tiers: dict[str, list[_Annotation]]) -> None:
    """Each annotation has two time slots of its own, so that moving one moves no other."""
    time_order = SubElement(document, "TIME_ORDER")
    slots = []
    numbers = itertools.count(1)
    for name, annotations in tiers.items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF=_TIER_TYPE, TIER_ID=name)
        for start_ms, end_ms, text in annotations:
            number = next(numbers)
            start, end = f"ts{2 * number - 1}", f"ts{2 * number}"
            slots += [(start_ms, start), (end_ms, end)]
            references = {
                "ANNOTATION_ID": f"a{number}",
                "TIME_SLOT_REF1": start,
                "TIME_SLOT_REF2": end,
            }
            aligned = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", references)
            SubElement(aligned, "ANNOTATION_VALUE").text = text
    for time_ms, slot in sorted(slots):
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time_ms))
