"""What a tied voice models of each recording, and how hts_engine's parameters stand for it."""
