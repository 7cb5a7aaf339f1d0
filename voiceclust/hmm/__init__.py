"""HMM states, their statistics and Viterbi, for tying, aligning and checking alike."""
