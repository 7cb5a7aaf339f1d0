"""The files of Festival and the Edinburgh Speech Tools."""
