"""The page that works offline. assembly.py puts it together, and ../assets/ has its markup and scripts."""
