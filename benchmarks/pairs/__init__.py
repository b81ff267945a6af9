"""Real manuals before and after a change of generator, with where each old link went."""
