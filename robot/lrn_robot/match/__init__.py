"""Finding where content went. docs/rebinding.md explains the method."""
