"""The architecture of the paper's Appendix D, whose features are in the units of its generated worlds."""
