"""`voiceclust serve`. One process talks to the clients, and worker processes make the sound."""
