"""A Festival voice in which Festival analyses the text and voiceclust makes the sound."""
