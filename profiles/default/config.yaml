# Each rule's params carry a fingerprint of its code, so the `code` trigger, which goes by the
# scripts' modification times, is left out.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
keep-going: true
scheduler: greedy
# Plumewise locks each study's results itself, in a way that a killed run does not leave behind.
nolock: true
