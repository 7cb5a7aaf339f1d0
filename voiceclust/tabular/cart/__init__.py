"""CART: its learner and its command."""
