"""A folder that Flite's own converter turns into a clunits voice in C."""
