"""Jobs on tables: wagon, CART and C4.5."""
