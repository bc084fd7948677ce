"""What can be clustered. Each domain supplies its encoding, blocking and pair evidence to the pipeline."""
