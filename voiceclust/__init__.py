"""Decision-tree clustering for speech synthesis."""

from voiceclust.errors import VoiceclustError

__version__ = "0.1.0"
__all__ = ["VoiceclustError"]
