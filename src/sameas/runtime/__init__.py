"""What the rest runs on, whatever the data: compiling, threads and caching."""
