"""Tables in every format. `io` reads and writes them all."""
