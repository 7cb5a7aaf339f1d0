#!/usr/bin/env bash
# From half an hour of Spanish telephone prompts and their text to a voice that reads Spanish.
#
#   apt-get install --no-install-recommends asterisk-core-sounds-es asterisk-core-sounds-es-g722 ffmpeg espeak-ng
#   recipes/spanish-from-text.sh OUTPUT_FOLDER
#
# The prompts are Allison Smith's, under CC BY-SA 3.0, which then holds for the voice too.
set -euo pipefail

out=${1:?usage: spanish-from-text.sh OUTPUT_FOLDER}
sounds=$(dpkg -L asterisk-core-sounds-es-g722 | grep '/es_MX_f_Allison$')
corpus=$out/prompts
mkdir -p "$corpus"

# The recordings are G.722. Each call of ffmpeg converts a hundred, as starting it takes longer than a prompt does.
inputs=() outputs=() number=0
while IFS= read -r file; do
    mkdir -p "$corpus/$(dirname "$file")"
    inputs+=(-f g722 -i "$sounds/$file")
    outputs+=(-map "$((number++))" "$corpus/${file%.g722}.wav")
    if ((number == 100)); then
        ffmpeg -nostdin -loglevel error -y "${inputs[@]}" "${outputs[@]}"
        inputs=() outputs=() number=0
    fi
done < <(find "$sounds" -name '*.g722' -printf '%P\n')
((number == 0)) || ffmpeg -nostdin -loglevel error -y "${inputs[@]}" "${outputs[@]}"
gzip -dc "$(dpkg -L asterisk-core-sounds-es | grep '\.txt\.gz$')" >"$corpus/core-sounds-es.txt"

voiceclust build "$corpus" --language es -o "$out/spanish.voice"
voiceclust speak "$out/spanish.voice" --text "Tiene 3 mensajes nuevos." -o "$out/mensajes.wav"
