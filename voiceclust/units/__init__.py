"""Unit selection: building a voice, looking candidates up, speaking and exporting."""
