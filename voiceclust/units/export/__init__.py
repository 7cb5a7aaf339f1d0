"""Voices for the unit selection of Festival and Flite. synthesis/festival/ has the export that keeps our own."""
