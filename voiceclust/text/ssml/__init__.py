"""SSML. `reader` turns it into a `Script`, and `marked_text` shows that to a front end."""
