"""A corpus as tables: phone sets, context features, acoustic frames and distances."""
