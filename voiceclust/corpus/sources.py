"""From a corpus's files to one alignment an utterance: formats, speakers, transcripts and lists of names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from voiceclust.corpus.discovery import Layout, plain_name, utterance_name
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.kaldi import listed_recordings, listed_speakers
from voiceclust.corpus.pairing import Recordings
from voiceclust.corpus.utterance_lists import chosen_by
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.executor import Executor, batches
from voiceclust.formats.alignment import Alignment, NoLabelsError
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES, OverlapError, check_times, read_unchecked
from voiceclust.formats.labels.praat import SPOKEN, several_speakers

EVERYONE = "all"
_TRANSCRIPT = "transcript"
_ONE_A_FILE = {*LABEL_SUFFIXES, ".txt"} - {".mlf", ".ctm"}
_FEW_FILES = 3  # so few are opened at once, in case one is an MLF under another extension
_WORTH_WORKERS = 400  # fewer files are read before workers would have started
_PART_OF_A_CORPUS = re.compile(
    r"train(ing)?|dev|val(id(ation)?)?|test|eval|(part|session|chapter|book|day|batch|disc|disk)[-_ ]?[0-9]+",
    re.IGNORECASE,
)


@dataclass
class Source:
    """Where an utterance's labels are. `read` has them, for each speaker, once the file has been read."""

    stem: str
    path: Path
    read: list[Alignment] | None = None
    fault: Fault | None = None
    audio: list[Path] = field(default_factory=list)
    name: str = ""  # the stem, after its folder's name if another recording has the same stem


@dataclass(frozen=True)
class Gathered:
    alignments: list[Alignment]  # in order of name
    audio: dict[str, list[Path]]
    faults: list[Fault]
    transcripts: list[Path]  # that no alignment stands for
    unlabelled: list[Path]
    spoken: int  # outputs of `speak`, which a voice must not learn from


def gather(
    folder: Path,
    layout: Layout,
    *,
    only: Sequence[tuple[str, str]] | None,
    tier: str | None,
    speaker: str | None,
    executor: Executor,
) -> Gathered:
    """`only` has each wanted name and the place that asks for it."""
    sources = _best_of_each(_sources(layout.labels, tier), Recordings(layout.audio))
    _add_kaldis_lists(sources, layout.kaldi)
    labelled = {(path.parent, path.stem) for source in sources for path in source.audio}
    unlabelled = [path for path in layout.audio if (path.parent, path.stem) not in labelled]
    speaker = speaker and plain_name(speaker)
    in_folder = _in_folder(sources, speaker, folder) if speaker and speaker != EVERYONE else []
    sources = in_folder or sources
    _give_names(sources, speaker)
    faults: list[Fault] = []
    if only is not None:
        places, faults = chosen_by(only, [(one.name, one.stem, one.path.parent.name) for one in sources])
        sources = [sources[place] for place in places]
    _read_all(sources, tier, executor)
    sources, transcripts = _without_transcripts(sources)
    recorded = [source for source in sources if not (source.read and source.read[0].format == SPOKEN)]
    spoken = len(sources) - len(recorded)
    if spoken and only is None:
        _give_names(recorded, speaker)
    sources = recorded
    if speaker is None:
        _refuse_rivals([source for source in sources if source.audio])
        _refuse_folders_of_speakers(sources, folder)
    _choose_speaker(sources, speaker, folder, is_folder=bool(in_folder))
    _refuse_rivals([source for source in sources if source.read])
    alignments, audio = [], {}
    for source in sources:
        faults += filter(None, [source.fault])
        for alignment in source.read or ():
            name = source.name + f"_{alignment.speaker}" * (len(source.read or ()) > 1)
            if fault := _fault_in(alignment, name):
                faults.append(fault)
            else:
                alignments.append(replace(alignment, name=name))
                audio[name] = source.audio
    alignments.sort(key=lambda alignment: alignment.name)
    return Gathered(
        alignments, audio, faults, transcripts, [] if only is not None or in_folder else unlabelled, spoken
    )


def _suffix(path: Path) -> str:
    return path.suffix.lower()


def _read(path: Path, audio: Path | None, tier: str | None) -> list[Alignment] | Fault:
    try:
        return read_unchecked(path, tier=tier, audio=audio)
    except VoiceclustError as error:
        kind = _TRANSCRIPT if isinstance(error, NoLabelsError) else "unreadable labels"
        return Fault(kind, str(error), utterance_name(path.stem), path)


def _read_batch(files: Sequence[tuple[Path, Path | None]], tier: str | None) -> list[list[Alignment] | Fault]:
    return [_read(path, audio, tier) for path, audio in files]


def _sources(paths: list[Path], tier: str | None) -> list[Source]:
    """Files that may hold many utterances are read now, since only they know the names."""
    counts = Counter(map(_suffix, paths))
    sources: list[Source] = []
    for path in paths:
        is_single = _suffix(path) in _ONE_A_FILE
        read = [] if is_single and counts[_suffix(path)] > _FEW_FILES else _read(path, None, tier)
        if is_single and (isinstance(read, Fault) or all(one.name == path.stem for one in read)):
            sources.append(Source(utterance_name(path.stem), path))
        elif isinstance(read, Fault):
            sources.append(Source(path.name, path, [], replace(read, kind="unreadable labels")))
        else:
            named = defaultdict(list)
            for alignment in read:
                named[utterance_name(alignment.name)].append(alignment)
            sources += [Source(name, path, alignments) for name, alignments in named.items()]
    return _with_words(sources)


def _with_words(sources: list[Source]) -> list[Source]:
    """An MLF or CTM with `word` in its name gives the words for the other labels. Timed labels come first."""
    words = {one.stem: one.read[0] for one in sources if one.read and "word" in one.path.stem.lower()}
    phones = [one for one in sources if not (one.read and "word" in one.path.stem.lower())]
    if not any(one.stem in words for one in phones):
        return sources
    for one in phones:
        if one.read and one.stem in words and one.read[0].timed and words[one.stem].timed:
            one.read = [replace(alignment, words=words[one.stem].phones) for alignment in one.read]
    return phones


def _best_of_each(sources: list[Source], recordings: Recordings) -> list[Source]:
    """Pair labels with recordings. A better format hides another for the same recording."""
    timed = {one.stem for one in sources if not one.read or one.read[0].timed}
    sources = [one for one in sources if not one.read or one.read[0].timed or one.stem not in timed]
    kept: list[Source] = []
    taken: dict[str, list[list[Path]]] = defaultdict(list)
    for _, run in groupby(sources, key=lambda source: _suffix(source.path)):
        group = list(run)
        for source, audio in zip(
            group, recordings.pair([(s.stem, s.path.parent) for s in group]), strict=True
        ):
            source.audio = audio
        group = [
            one
            for one in group
            if not any(not one.audio or set(one.audio) & set(other) for other in taken.get(one.stem, ()))
        ]
        for source in group:
            taken[source.stem].append(source.audio)
        kept += group
    return kept


def _add_kaldis_lists(sources: list[Source], files: Sequence[Path]) -> None:
    recordings, speakers = listed_recordings(files), listed_speakers(files)
    for source in sources:
        if source.stem in recordings and len(source.audio) != 1:
            source.audio = [recordings[source.stem]]
        if source.stem in speakers and source.read and len(source.read) == 1:
            source.read = [replace(source.read[0], speaker=speakers[source.stem])]


def _distinctive(folders: Iterable[Path]) -> dict[Path, str]:
    """Each folder by the parts of its path that not all share."""
    parts = {folder: [plain_name(part) for part in folder.parts] for folder in set(folders)}
    common = set.intersection(*map(set, parts.values())) if parts else set()
    return {
        folder: "/".join(part for part in own if part not in common) or "." for folder, own in parts.items()
    }


def _in_folder(sources: list[Source], speaker: str, corpus: Path) -> list[Source]:
    @cache
    def is_theirs(folder: Path) -> bool:
        below = folder.relative_to(corpus) if folder.is_relative_to(corpus) else folder
        return f"/{speaker.strip('/')}/" in f"/{plain_name(below.as_posix())}/"

    return [one for one in sources if any(is_theirs(path.parent) for path in (one.path, *one.audio[:1]))]


def _give_names(sources: list[Source], speaker: str | None) -> None:
    recordings = defaultdict(set)
    for source in sources:
        if source.audio or speaker == EVERYONE:
            recordings[source.stem].add(source.audio[0] if source.audio else source.path)
    folders = _distinctive(source.path.parent for source in sources if len(recordings[source.stem]) > 1)
    for source in sources:
        prefix = folders[source.path.parent] if len(recordings[source.stem]) > 1 else "."
        source.name = source.stem if prefix == "." else f"{prefix.replace('/', '_')}_{source.stem}"


def _read_all(sources: list[Source], tier: str | None, executor: Executor) -> None:
    unread = [source for source in sources if source.read is None]
    size = 128 if len(unread) > _WORTH_WORKERS else _WORTH_WORKERS
    tasks = batches([(one.path, one.audio[0] if one.audio else None) for one in unread], size)
    results = executor.map(partial(_read_batch, tier=tier), tasks, label="labels")
    for source, read in zip(unread, (read for batch in results for read in batch), strict=True):
        source.read, source.fault = ([], read) if isinstance(read, Fault) else (read, None)
        if any(utterance_name(alignment.name) != source.stem for alignment in source.read):
            cause = "holds the labels of other utterances; give it the extension .mlf or .ctm"
            source.read, source.fault = [], Fault.at("unreadable labels", cause, source.path)


def _without_transcripts(sources: list[Source]) -> tuple[list[Source], list[Path]]:
    """Plain text is a transcript, unless files of its kind in its folder hold labels: then it is damaged."""

    def kind(source: Source) -> tuple[Path, str]:
        return source.path.parent, _suffix(source.path)

    def is_text(source: Source) -> bool:
        if source.read:  # a transcript with a word on each line reads as phones without times
            return bool(timed) and not source.read[0].timed and source.read[0].format == "HTK"
        return source.fault is not None and source.fault.kind == _TRANSCRIPT

    timed = {kind(source) for source in sources if source.read and source.read[0].timed}
    labelled = timed or {kind(source) for source in sources if source.read}
    kept: list[Source] = []
    texts: list[Source] = []
    for source in sources:
        (texts if is_text(source) and kind(source) not in labelled else kept).append(source)
        if source.fault and source.fault.kind == _TRANSCRIPT:
            source.fault = replace(source.fault, kind="unreadable labels")
    names = {source.name for source in kept}
    return kept, [source.path for source in texts if source.name not in names]


def _refuse_rivals(sources: list[Source]) -> None:
    first: dict[str, Source] = {}
    for source in sources:
        if (other := first.setdefault(source.name, source)) is not source:
            raise VoiceclustError(
                f"{source.stem!r} has two sets of labels, {other.path} and {source.path}; "
                "give --labels the folder or file to use"
            )


def _refuse_folders_of_speakers(sources: list[Source], corpus: Path) -> None:
    folders = {source.path.parent for source in sources}
    if len(folders) < 2:
        folders = {source.audio[0].parent for source in sources if source.audio}
    names = sorted(set(_distinctive(folders).values()))
    if len(names) > 1 and not all(_PART_OF_A_CORPUS.fullmatch(part) for n in names for part in n.split("/")):
        raise VoiceclustError(
            f"its utterances lie in {len(names)} folders, which may be speakers: "
            f"{', '.join(map(repr, names[:12]))}{', ...' * (len(names) > 12)}; "
            f"choose one with --speaker NAME (or --labels FOLDER), or take all with --speaker {EVERYONE}",
            corpus,
        )


def _choose_speaker(sources: list[Source], speaker: str | None, corpus: Path, *, is_folder: bool) -> None:
    """Keep one of the speakers that the files name. A folder's name may have settled it already."""
    named = sorted({plain_name(one.speaker) for source in sources for one in source.read or ()} - {""})
    if speaker in named:
        for source in sources:
            own = (speaker, "") if is_folder else (speaker,)
            source.read = [one for one in source.read or () if plain_name(one.speaker) in own]
    elif speaker not in (None, EVERYONE) and not is_folder:
        known = named or sorted(set(_distinctive(source.path.parent for source in sources).values()) - {"."})
        advice = suggestion(str(speaker), known) or f"; it has {', '.join(known[:12]) or 'no named speakers'}"
        raise VoiceclustError(f"has no speaker {speaker!r}{advice}", corpus)
    elif speaker != EVERYONE and len(named) > 1:
        raise several_speakers(named, corpus)


def _fault_in(alignment: Alignment, name: str) -> Fault | None:
    try:
        check_times(alignment)
    except VoiceclustError as error:
        kind = "overlap" if isinstance(error, OverlapError) else "unreadable labels"
        return Fault(kind, str(error), name, alignment.path)
    if not len(alignment.phones):
        return Fault.at("unreadable labels", f"holds no phones for {name!r}", alignment.path, name)
    return None
