"""One policy for the network: who may be reached, how politely, and within which limits."""
