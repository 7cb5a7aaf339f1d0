"""Features and questions in plain words."""
