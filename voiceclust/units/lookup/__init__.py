"""From a context to its candidates. descent.py has the one policy for missing and unseen values."""
