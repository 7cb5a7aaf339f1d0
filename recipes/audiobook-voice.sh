#!/usr/bin/env bash
# From an audiobook as it is to a voice, a list of what was left out, and sentences for other trainers.
#
#   recipes/audiobook-voice.sh BOOK_FOLDER OUTPUT_FOLDER [OPTIONS, such as --language es]
#
# The folder holds the chapters' recordings, and their text in one file or in one for each. Without --language or
# --lexicon, letters are the phones. The book is cut only once, as the later steps find the result in the cache.
set -euo pipefail

book=${1:?usage: audiobook-voice.sh BOOK_FOLDER OUTPUT_FOLDER [OPTIONS]}
out=${2:?usage: audiobook-voice.sh BOOK_FOLDER OUTPUT_FOLDER [OPTIONS]}
shift 2

voiceclust align "$book" "$@" -o "$out/sentences" --clips
voiceclust check "$book" "$@" | tee "$out/check.txt"
voiceclust build "$book" "$@" -o "$out/reader.voice"
voiceclust speak "$out/reader.voice" --text="$(head -n 1 "$out/sentences/metadata.csv" | cut -d '|' -f 2)" \
    -o "$out/first-sentence.wav"
