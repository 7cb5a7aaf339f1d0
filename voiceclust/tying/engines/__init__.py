"""What an .htsvoice needs beside its states, to speak in hts_engine, Open JTalk, Festival and `speak`."""
