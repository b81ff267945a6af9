"""Which files of a site the public may see. The robot and the resolver both ask here."""
