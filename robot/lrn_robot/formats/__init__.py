"""Tables in the forms that other servers and tools use."""
