"""Tables, questions, criteria, growing, pruning and routing. Nothing here knows of speech or files."""
