"""The modules `numpy`, `torch` and `triton`. Each imports the library of its name."""
