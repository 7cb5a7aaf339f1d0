"""HTK's and HTS's scripts, lists, configuration and question files."""

from voiceclust.errors import VoiceclustError


class NeedsRealHhed(VoiceclustError):
    """A command, flag, setting or kind of model that HHEd takes and voiceclust does not."""
