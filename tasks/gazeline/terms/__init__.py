"""What a text is about, and what its words mean (Shimatsuka and Yonekura 2009)."""

FEWEST_RESULTS = 3
