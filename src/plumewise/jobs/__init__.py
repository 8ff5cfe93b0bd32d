"""What the workflow needs around the library: job context, fingerprints, sizes."""
