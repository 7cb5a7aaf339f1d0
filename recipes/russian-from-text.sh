#!/usr/bin/env bash
# From 100 minutes of Russian recordings and their text alone to a voice that reads Russian.
#
#   apt-get install festvox-ru espeak-ng      (recorded by Nickolay V. Shmyrev)
#   recipes/russian-from-text.sh OUTPUT_FOLDER [CORPUS]
#
# The corpus has labels too, and --align passes them over. Without --language, letters would be the phones.
set -euo pipefail

out=${1:?usage: russian-from-text.sh OUTPUT_FOLDER [CORPUS]}
corpus=${2:-$(dpkg -L festvox-ru | grep '/msu_ru_nsh_clunits$')}

voiceclust build "$corpus" --align --language ru -o "$out/russian.voice"
voiceclust speak "$out/russian.voice" --text "У вас 5 новых сообщений." -o "$out/messages.wav"
