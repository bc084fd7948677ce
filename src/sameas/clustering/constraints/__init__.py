"""What must and must not share a cluster: pairs, sources, labels and a reviewer's decisions."""
