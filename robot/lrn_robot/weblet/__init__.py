"""A site as a browser meets it, address by address: what checking, graphs and moves work on."""
