"""Finding what would ruin a voice."""
