"""HMM states, their statistics and the paths through them, for tying, aligning and checking alike."""
