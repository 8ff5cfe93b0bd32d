# The studies that `snakemake` runs, relative to the working directory.
studies:
  - config/prior-influence.yaml
  - config/source-homogeneous.yaml
  - config/source-zoned.yaml
print_answers: true
