# For any other scheduler: plumewise run STUDY.yaml --profile generic
# PLUMEWISE_SUBMIT names a command that submits a job. It is called with the job's threads,
# megabytes and minutes, and then its script. See docs/clusters.md.
executor: cluster-generic
cluster-generic-submit-cmd: '"$PLUMEWISE_SUBMIT" {threads} {resources.mem_mb} {resources.runtime}'
jobs: 100
cores: 2 # the most that one group of short jobs asks of a node
retries: 2
latency-wait: 60
