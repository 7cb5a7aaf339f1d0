from dataclasses import replace


def forgetful(model):
    """The model without its digests, so that it can be scored on its own training data."""
    return replace(model, digests=frozenset())
