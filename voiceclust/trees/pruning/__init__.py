"""From a tree to a smaller or smoother one."""
