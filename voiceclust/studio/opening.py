"""Starting a studio."""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

from voiceclust.errors import StrPath, VoiceclustWarning
from voiceclust.prompts.choosing import as_paths

PORT = 8765
# These are natural while a voice is small, and the page shows what it lacks.
_EXPECTED_WARNINGS = ".*(has no units|so the aligner will judge badly)"


class Studio:
    """A studio that has its port. Use it in a `with` block, or call `close`."""

    def __init__(
        self, folder: StrPath, texts: list[StrPath], language: str | None, lexicon: StrPath | None, port: int
    ):
        # These need the `web` extra, which the first of them checks.
        from voiceclust.web.listening import address_of, listen

        # isort: split
        from voiceclust.studio.routes import studio_app
        from voiceclust.studio.session import Session

        with ExitStack() as opened:
            self._listener = opened.enter_context(listen(port))
            opened.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", _EXPECTED_WARNINGS, VoiceclustWarning)
            session = Session(folder, texts, language, lexicon)
            opened.callback(session.close)
            self._app, self._opened = studio_app(session), opened.pop_all()
        self.address = address_of(self._listener) + "/"

    def __repr__(self) -> str:
        return f"<Studio at {self.address}>"

    def run(self) -> None:
        """Print the address, and serve the page until Ctrl-C."""
        from voiceclust.web.listening import run

        run(self._app, self._listener)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_studio(
    folder: StrPath,
    *,
    text: StrPath | Iterable[StrPath] = (),
    language: str | None = None,
    lexicon: StrPath | None = None,
    port: int = PORT,
) -> Studio:
    """Open a studio, in which to record a voice, hear it and correct it. It needs the `web` extra.

    The folder keeps `text`, `language` and `lexicon`, so they need be given only once.

    Args:
        folder: Where the recordings go. It may be new, or a corpus with transcripts or with words in its labels.
        text: Files from which to choose the sentences. Rows of name|text are shown in their order. Without any,
            the English sentences that come with the package are used.
        language: espeak-ng's code for the language. English is recognised without it.
        lexicon: A pronouncing dictionary. With neither this nor a language, letters are the phones.
        port: The port on the loopback address, or 0 for any free one.

    Returns:
        A `Studio`. Its `run` serves the page at its `address`.

    Example:
        >>> with voiceclust.open_studio("my-voice", port=0) as studio:
        ...     print(studio.address)  # studio.run() would serve the page there
        http://127.0.0.1:.../
    """
    return Studio(folder, as_paths(text), language, lexicon, port)
