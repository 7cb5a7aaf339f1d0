"""One file that speaks by itself, as small as is asked."""
