"""Finding, pairing, reading, aligning and checking a corpus."""
