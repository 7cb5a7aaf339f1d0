#!/usr/bin/env bash
# From LJ Speech (Keith Ito and Linda Johnson, public domain), or any part of it, to a voice that reads English.
#
#   apt-get install espeak-ng
#   recipes/english-from-text.sh CORPUS OUTPUT_FOLDER
#
# CORPUS has recordings and a metadata.csv. If it has TextGrids instead, only their words are used.
set -euo pipefail

usage="usage: english-from-text.sh CORPUS OUTPUT_FOLDER"
corpus=${1:?$usage}
out=${2:?$usage}

voiceclust build "$corpus" --align --language en-us -o "$out/english.voice"
voiceclust speak "$out/english.voice" --text "The printer set 42 lines to a page." -o "$out/printer.wav"
# The same alignments, from the cache, to look at in Praat.
voiceclust align "$corpus" --language en-us -o "$out/aligned"
