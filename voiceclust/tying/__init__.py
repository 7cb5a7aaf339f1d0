"""State tying for HMM synthesis: HHEd's trees, question sets, and voices for hts_engine."""
