"""Text to phones: espeak-ng, lexicons, letter-to-sound trees, or plain letters."""
