"""Voices for Festival and Flite."""
