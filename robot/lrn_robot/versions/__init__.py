"""The archive as people use it: saving versions, following pages, pruning and exporting."""
