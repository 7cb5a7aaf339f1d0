#!/usr/bin/env bash
# From any aligner's output to a voice: check the corpus, leave out what fits badly, build, speak and export.
#
#   recipes/aligner-voice.sh RECORDINGS LABELS OUTPUT_FOLDER [--tier NAME] [--speaker NAME] [--phoneset SET]
#
# LABELS is a folder of label files (it may be RECORDINGS itself), or one MLF or CTM file.
set -euo pipefail

usage="usage: aligner-voice.sh RECORDINGS LABELS OUTPUT_FOLDER [CORPUS OPTIONS]"
corpus=("${1:?$usage}" --labels "${2:?$usage}" "${@:4}")
out=${3:?$usage}
mkdir -p "$out"

# Errors in single utterances do not stop the recipe, since those utterances are left out below.
voiceclust check "${corpus[@]}" --json --textgrids "$out/suspects" >"$out/check.json" || [ -s "$out/check.json" ]

python3 - "$out" <<'PYTHON'
import json
import sys
from pathlib import Path

out = Path(sys.argv[1])
report = json.loads((out / "check.json").read_text(encoding="utf-8"))
harmful = {"shifted labels", "labels do not fit", "silent"}
faults = report["errors"] + [fault for fault in report["warnings"] if fault["kind"] in harmful]
for fault in faults:
    print("left out:", fault["message"])
names = {one["utterance"] for one in report["suspect_utterances"]} - {fault["utterance"] for fault in faults}
(out / "kept.txt").write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
(out / "sample.txt").write_text(" ".join(list(report["phones"])[:20]) + "\n", encoding="utf-8")
PYTHON

voiceclust build "${corpus[@]}" --only "$out/kept.txt" -o "$out/aligned.voice"
# The commonest phones in a row show that the voice speaks. For a sentence, give its phones or its label file.
voiceclust speak "$out/aligned.voice" "$out/sample.txt" -o "$out/sample.wav"
voiceclust export festival "$out/aligned.voice" -o "$out/festival"
