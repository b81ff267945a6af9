"""`lrn move`: a move that fixes links, whole or not at all."""
