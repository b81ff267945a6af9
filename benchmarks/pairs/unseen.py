PAIRS = ()
