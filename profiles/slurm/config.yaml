# plumewise run STUDY.yaml --profile slurm
executor: slurm
jobs: 100
cores: 2 # the most that one group of short jobs asks of a node
retries: 2
latency-wait: 60
# These two suit a cluster without accounting. Where there is one, copy this folder, remove them,
# and add `default-resources: {slurm_account: NAME, slurm_partition: NAME}`.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5
