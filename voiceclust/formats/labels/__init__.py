"""Label files, a module a format. To add one, write a parser of `Alignment`s and list it in any_format.py."""
