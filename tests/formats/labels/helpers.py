"""What only tests write and read."""

from voiceclust.formats.labels.htk_labels import format_htk
from voiceclust.formats.labels.praat import parse_named_tiers


def format_mlf(tiers):
    """From pairs of an utterance's name and its tier."""
    return "#!MLF!#\n" + "".join(f'"*/{name}.lab"\n{format_htk(tier)}.\n' for name, tier in tiers)


def parse_tiers(text, path):
    """A TextGrid's interval tiers, as pairs of a name and a tier."""
    return [(one.name, one.tier) for one in parse_named_tiers(text, path) if not one.is_points]
