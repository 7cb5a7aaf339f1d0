"""The options that every function which reads a corpus takes."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from voiceclust.errors import suggestion
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import PhoneSet

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd


class CorpusOptions(TypedDict, total=False):
    """The keywords of `read_corpus`, which describes them. They have the names of the commands' options."""

    only: StrPath | Iterable[str] | None
    speaker: str | None
    labels: StrPath | None
    audio: StrPath | None
    transcripts: StrPath | None
    tier: str | None
    phoneset: PhoneSet | StrPath | None
    language: str | None
    lexicon: StrPath | None
    numbers: str | None
    front_end: "FrontEnd | None"
    align: bool
    utterance_features: StrPath | None
    features: Mapping[str, Any] | None
    phone_classes: Mapping[str, str | Iterable[str]] | StrPath | None
    ask: str | Iterable[str] | None
    ignore: str | Iterable[str] | None
    pitch_range: tuple[float, float] | None
    bandwidth: float | None
    keep_levels: bool
    keep_language: bool
    workers: int | None
    scheduler: str | None
    executor: Executor | None


def executor_of(options: CorpusOptions) -> Executor:
    """Where the work runs. A keyword that is no option is refused here, as Python itself would refuse it."""
    known = CorpusOptions.__optional_keys__
    for name in options.keys() - known:
        raise TypeError(f"unexpected keyword argument {name!r}{suggestion(name, known)}")
    return Executor.of(options.get("executor"), options.get("workers"), options.get("scheduler"))
