"""The HTTP routes: parse, call, present."""
