"""Unit-selection voices: building one, looking candidates up, and exporting."""
