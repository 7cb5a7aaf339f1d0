"""Commands for HMM voices."""
