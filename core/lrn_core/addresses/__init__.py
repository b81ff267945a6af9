"""Which file an address reaches on a host, and how a reader is sent there."""
