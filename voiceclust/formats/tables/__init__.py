"""Tables of cases: CSV, wagon's and C4.5's."""
