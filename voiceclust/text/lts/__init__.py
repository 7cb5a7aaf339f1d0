"""Letter-to-sound trees: how to say the words that a lexicon lacks."""
