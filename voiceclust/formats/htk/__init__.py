"""HTK's and HTS's scripts, lists and question files."""
