"""Label files, one module a format. To add a format, write its parser and name it in any_format.py."""
