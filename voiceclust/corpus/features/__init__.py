"""What users add to a corpus's features or take from them, and the features as a table."""
