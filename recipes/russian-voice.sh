#!/usr/bin/env bash
# Build a voice from 100 minutes of real Russian speech, score it on held-out sentences, and speak one.
#
#   apt-get install festvox-ru      (recorded and labelled by Nickolay V. Shmyrev)
#   recipes/russian-voice.sh OUTPUT_FOLDER [CORPUS]
#
# Debian ships phone labels only. A Festvox folder with festival/utts adds stress, syllables and words.
set -euo pipefail

out=${1:?usage: russian-voice.sh OUTPUT_FOLDER [CORPUS]}
corpus=${2:-$(dpkg -L festvox-ru | grep '/msu_ru_nsh_clunits$')}
mkdir -p "$out"

awk 'NR % 10 != 0' "$corpus/etc/txt.done.data" >"$out/train.data"
awk 'NR % 10 == 0' "$corpus/etc/txt.done.data" >"$out/test.data"

voiceclust build "$corpus" --only "$out/train.data" -o "$out/russian.voice"
voiceclust evaluate "$out/russian.voice" "$corpus" --only "$out/test.data"
voiceclust lookup "$out/russian.voice" aa p.name=m n.name=l --count 5

sentence=$(awk 'NR == 1 { print $2 }' "$out/test.data")
voiceclust speak "$out/russian.voice" "$corpus/lab/$sentence.lab" -o "$out/$sentence.wav"
