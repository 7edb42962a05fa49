"""Equal-time studies: reading one, its references, running it, and its results and report."""
