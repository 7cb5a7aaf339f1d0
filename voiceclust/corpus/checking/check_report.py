"""A check's findings as text, as JSON, and as TextGrids to open in Praat."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from voiceclust.corpus.checking.check import SUSPECT, Findings
from voiceclust.corpus.checking.suspects import SuspectUnit
from voiceclust.corpus.discovery import SUSPECTS_SUFFIX
from voiceclust.corpus.faults import Fault, by_kind
from voiceclust.errors import counted
from voiceclust.formats.alignment import Tier
from voiceclust.formats.files import StrPath, write_text
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.formats.protection import FileKind

SUSPECTS_FILE = FileKind("suspects", "a TextGrid from `check`")
_LISTED = 10  # The text lists so many faults of each kind.
_ODD_LENGTH = 2.5  # A phone is oddly long or short at this ratio to its usual length.


def as_json(findings: Findings) -> str:
    corpus = findings.corpus
    fields = {
        "summary": corpus.summary(),
        "utterances": len(corpus.utterances),
        "seconds": round(findings.seconds, 3),
        "formats": corpus.formats,
        "phoneset": corpus.phoneset.name,
        "errors": list(map(asdict, findings.errors)),
        "warnings": list(map(asdict, findings.warnings)),
        "phones": dict(findings.phones.most_common()),
        "diphones": vars(findings.diphones),
        "suspect_utterances": list(map(asdict, findings.utterances)),
        "suspect_units": list(map(asdict, findings.units)),
    }
    return json.dumps(fields, indent=1, default=str)


def report_text(findings: Findings) -> str:
    """Paths are given from the corpus's folder."""
    corpus, diphones = findings.corpus, findings.diphones
    lines = [
        corpus.summary(),
        f"{findings.seconds / 60:.1f} minutes of audio, {len(findings.phones)} different phones",
        f"Diphones: {diphones.seen:,} of {diphones.possible:,} possible, {diphones.seen_once:,} of them once; "
        f"about {diphones.coverage:.1%} of those in new text of this kind are covered",
    ]
    if diphones.missing:
        lines.append("  missing, of common phones: " + ", ".join(map(" ".join, diphones.missing[:_LISTED])))
    lines += [*_fault_lines("Error", findings.errors), *_fault_lines("Warning", findings.warnings)]
    if findings.utterances:
        lines += ["", f"Utterances whose labels fit worst (a score under {SUSPECT:g} is ordinary):"]
        lines += [f"  {one.score:5.1f}  {one.utterance}  {one.file}" for one in findings.utterances[:_LISTED]]
    if findings.units:
        lines += ["", "Units most likely to be misaligned:"]
        lines += map(_unit_line, findings.units)
    verdict = "the errors will stop a build" if findings.errors else "nothing here stops a build"
    counts = f"{counted(len(findings.errors), 'error')}, {counted(len(findings.warnings), 'warning')}"
    return "\n".join([*lines, "", f"{counts}: {verdict}"]).replace(f" {corpus.folder}/", " ")


def _fault_lines(title: str, faults: Sequence[Fault]) -> Iterator[str]:
    for kind, group in by_kind(faults).items():
        yield from ("", f"{title}: {kind} ({len(group):,})")
        yield from (f"  {fault.message}" for fault in group[:_LISTED])
        if len(group) > _LISTED:
            yield f"  and {len(group) - _LISTED:,} more; --json lists all"


def _unit_line(unit: SuspectUnit) -> str:
    place = unit.file if unit.utterance == unit.file.stem else f"{unit.file} ({unit.utterance})"
    return f"  {unit.score:5.1f}  {place}  {unit.start:.3f}-{unit.end:.3f} s  {_doubt(unit)}"


def _doubt(unit: SuspectUnit) -> str:
    duration = unit.end - unit.start
    reasons = []
    if unit.sounds_like != unit.phone:
        reasons.append(f"is more like {unit.sounds_like}")
    if not 1 / _ODD_LENGTH < duration / unit.usual_duration < _ODD_LENGTH:
        reasons.append(f"lasts {duration * 1000:.0f} ms, usually {unit.usual_duration * 1000:.0f}")
    return f"{unit.phone} {' and '.join(reasons) or 'fits poorly'}"


def write_suspects(findings: Findings, folder: StrPath) -> list[Path]:
    """A TextGrid for each utterance with a suspect unit: its labels, and a tier that marks those units."""
    units = defaultdict(list)
    for unit in sorted(findings.units, key=lambda unit: unit.start):
        units[unit.utterance].append((f"{_doubt(unit)} ({unit.score:.1f})", unit.start, unit.end))
    written = []
    for one in findings.corpus.utterances:
        if one.name in units:
            # A name from a CTM file is any text.
            written.append(Path(folder, one.name.replace("/", "_") + SUSPECTS_SUFFIX))
            write_text(
                written[-1],
                format_textgrid({"phones": one.phones, "suspects": Tier.of(units[one.name])}),
                SUSPECTS_FILE,
            )
    return written
