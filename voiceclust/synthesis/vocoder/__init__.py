"""Playing an .htsvoice: labels to states, states to parameter trajectories, and those to sound."""

from voiceclust.synthesis.vocoder.tied_voice import TiedVoice, open_tied_voice

__all__ = ["TiedVoice", "open_tied_voice"]
