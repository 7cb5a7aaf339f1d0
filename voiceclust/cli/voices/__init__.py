"""Commands that build, play, export and show voices."""
