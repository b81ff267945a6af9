"""`lrn move`: a move that mends links, whole or not at all."""
