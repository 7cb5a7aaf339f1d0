"""Speaking with a voice's recorded units: targets, then selection, then pieces of recordings, then their joining."""
