"""Utterances, their phone sets and their context features."""
