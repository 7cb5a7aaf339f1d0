#!/bin/sh
# From recordings to sound: train a voice on nine utterances in ten, and have hts_engine speak the rest.
#
#   sh recipes/hts-voice.sh CORPUS OUT [OPTIONS FOR voiceclust tie]
set -eu

if [ $# -lt 2 ]; then
    echo "usage: $0 CORPUS OUT [OPTIONS FOR voiceclust tie]" >&2
    exit 2
fi
if ! command -v hts_engine >/dev/null; then
    echo "$0: hts_engine is not installed (on Debian: apt-get install htsengine)" >&2
    exit 1
fi
corpus=$1 out=$2
shift 2

voiceclust features "$corpus" --format hts -o "$out/labels"
for label in "$out"/labels/*.lab; do basename "$label" .lab; done >"$out/all.list"
awk 'NR % 10 != 1' "$out/all.list" >"$out/train.list"
awk 'NR % 10 == 1' "$out/all.list" >"$out/test.list"

voiceclust questions "$corpus" --only "$out/train.list" -o "$out/questions.hed"
voiceclust tie "$corpus" --only "$out/train.list" --questions "$out/questions.hed" -o "$out/voice.htsvoice" "$@"

mkdir -p "$out/wav"
while IFS= read -r name; do
    hts_engine -m "$out/voice.htsvoice" -ow "$out/wav/$name.wav" "$out/labels/$name.lab"
done <"$out/test.list"
echo "the held-out sentences are in $out/wav"
