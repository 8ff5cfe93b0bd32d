# Where did the plume come from, when K is known at a few wells only?
# Results go to results/NAME/ under the working directory.
name: joint
seed: 1
units: {length: m, time: d, concentration: mg/L}   # so K is in m/d and mass_rate in g/d

aquifer:
  grid: {origin: [0, 0], nx: 35, ny: 18, dx: 10, dy: 10}   # origin: the south-west corner
  top: 0
  bottom: -10
  confined: true
  porosity: 0.3
  dispersivity: {longitudinal: 15, transverse: 3}
  fixed_heads:                  # held at cell centres; every other edge is no-flow
    - {side: west, head: 1.7}
    - {side: east, head: 0}
  conductivity:                 # a random field, inferred together with the source
    measurements: {table: k.csv}
    mean: {uniform: [1.5, 4]}   # of ln K, with K in m/d
    variance: {uniform: [0.1, 1.5]}
    length: {loguniform: [20, 200]}

sources:
  - name: tank
    x: {uniform: [40, 110]}
    y: {uniform: [60, 120]}
    start: {uniform: [0, 300]}  # on the same clock as the samples' times
    end: 600                    # leave it out if the release continues
    mass_rate: {loguniform: [100, 10000]}

observations:                   # with no `error:`, the misfit is inferred with the rest
  table: samples.csv
  heads: {table: heads.csv, error: 0.02}   # well, x, y, head

forecast:
  times: [900, 1200, 1500]
  threshold: 5
  receptors: {supply well: [320, 88]}
