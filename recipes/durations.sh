#!/usr/bin/env bash
# From alignments to duration models that Festival runs: train a tree and an ensemble, score both on every
# tenth utterance, and export them. No audio is needed.
#
#   recipes/durations.sh CORPUS OUTPUT_FOLDER [--tier NAME] [--speaker NAME] [--phoneset SET]
set -euo pipefail

usage="usage: durations.sh CORPUS OUTPUT_FOLDER [CORPUS OPTIONS]"
corpus=("${1:?$usage}" "${@:3}")
out=${2:?$usage}
mkdir -p "$out"

python3 - "$out" "${corpus[@]}" <<'PYTHON'
import argparse
import sys
from pathlib import Path

from voiceclust import VoiceclustError
from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from

parser = argparse.ArgumentParser(prog="durations.sh")
add_corpus_arguments(parser)
try:
    names = [one.name + "\n" for one in corpus_from(parser.parse_args(sys.argv[2:])).utterances]
except VoiceclustError as error:
    sys.exit(str(error))
Path(sys.argv[1], "test.txt").write_text("".join(names[9::10]), encoding="utf-8")
del names[9::10]
Path(sys.argv[1], "train.txt").write_text("".join(names), encoding="utf-8")
PYTHON

build() {
  local name=$1
  echo "== $name"
  voiceclust durations train "${corpus[@]}" --only "$out/train.txt" -o "$out/$name.durations" "${@:2}"
  voiceclust durations test "$out/$name.durations" "${corpus[@]}" --only "$out/test.txt" >"$out/$name-scores.txt"
  echo "test: $(tail -n 1 "$out/$name-scores.txt")"
  voiceclust export festival "$out/$name.durations" -o "$out/festival-$name"
}

build tree
if python3 -c "import lightgbm" 2>/dev/null; then
  build ensemble --boost
else
  echo "no ensemble: it needs voiceclust's boost extra"
fi
