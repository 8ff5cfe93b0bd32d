usage:
  mandatory-flags:
    desc: List your study files under `studies` in config/config.yaml. Install the package first.
  software-stack-deployment:
    conda: true
    singularity: false
    singularity+conda: false
  report: true
