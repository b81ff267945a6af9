"""The public server. It only reads."""
