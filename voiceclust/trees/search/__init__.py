"""How a node's question is chosen."""
