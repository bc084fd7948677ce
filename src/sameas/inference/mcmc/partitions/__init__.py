"""The chain behind `sample_partition`: its state, scoring, moves, search and posterior."""
