"""The language and the texts of a studio. They are kept in its folder, so that resuming needs no options."""

import os
import secrets
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from voiceclust.corpus.corpus import Corpus
from voiceclust.errors import StrPath, VoiceclustError
from voiceclust.formats.digests import digest_of
from voiceclust.prompts.choosing import front_end_for_texts, language_of, suits_english_pool
from voiceclust.prompts.sentences import ENGLISH_POOL, Texts, read_texts
from voiceclust.studio.storage import OWN_FOLDER, read_json, write_json
from voiceclust.studio.takes import is_take
from voiceclust.text.front_end import FrontEnd


@dataclass(frozen=True)
class Settings:
    folder: Path
    given: dict  # This has the options as the user last gave them, and the studio's `id`.
    language: str | None
    texts: Texts
    front_end: FrontEnd

    @classmethod
    def of(
        cls,
        folder: Path,
        corpus: Corpus | None,
        texts: list[StrPath],
        language: str | None,
        lexicon: StrPath | None,
    ) -> "Settings":
        """An option that is given replaces the one that was kept."""
        now = {
            "texts": [str(Path(path).absolute()) for path in texts],
            "language": language,
            "lexicon": lexicon and str(Path(lexicon).absolute()),
        }
        given = {"id": secrets.token_hex(8)} | read_json(folder / OWN_FOLDER / "settings.json", {})
        given |= {name: value for name, value in now.items() if value}
        paths, language, lexicon = given.get("texts", []), given.get("language"), given.get("lexicon")
        segments = [one for one in (corpus.segments if corpus else []) if not one.fault]
        # The studio's own takes must not decide the language, or the first few of them could change it.
        earlier = [one.text for one in segments if one.text and not is_take(one.name)]
        offered = read_texts(paths or [ENGLISH_POOL])
        sentences = [*offered.listed, *offered.easy]
        language = language_of(sentences if paths else earlier or sentences, language, lexicon)
        if not paths and not suits_english_pool(language, lexicon, earlier):
            if corpus is None:
                raise VoiceclustError(
                    "the sentences that come with voiceclust are English; give --text in your language"
                )
            offered, sentences = Texts([], []), []
        recorded = [one.text for one in segments if one.text]
        return cls(
            folder, given, language, offered, front_end_for_texts(sentences + recorded, language, lexicon)
        )

    def save(self) -> None:
        write_json(self.folder / OWN_FOLDER / "settings.json", self.given)

    @property
    def aligner_file(self) -> Path:
        """An aligner is of use only with the phones that it was trained on."""
        phones = digest_of([repr((self.language, self.given.get("lexicon"))).encode()])
        return self.folder / OWN_FOLDER / f"{phones}.aligner"

    def build_command(self, corpus: Corpus | None) -> str:
        """The command that builds a voice from the folder, with no studio."""
        words = ["voiceclust", "build", str(self.folder)]
        words += ["--language", self.language] if self.language else []
        words += ["--lexicon", self.given["lexicon"]] if "lexicon" in self.given else []
        if corpus is not None:
            words += ["--align"] if corpus.listing.labels else []
            folders = {one.audio.parent for one in corpus.segments if one.audio}
            words += ["--speaker", "all"] if len(folders) > 1 else []
        words += ["-o", f"{self.folder.name}.voice"]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
