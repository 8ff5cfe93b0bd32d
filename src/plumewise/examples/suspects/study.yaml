# Which of three neighbours released it, and what is each one's share at a supply well?
# Results go to results/NAME/ under the working directory.
name: suspects
seed: 1
units: {length: m, time: d, concentration: mg/L}   # so K is in m/d and mass_rate in g/d

aquifer:
  grid: {origin: [0, 0], nx: 70, ny: 36, dx: 5, dy: 5}   # origin: the south-west corner
  top: 0
  bottom: -10
  confined: true
  porosity: 0.3
  dispersivity: {longitudinal: 10, transverse: 2}
  fixed_heads:                  # held at cell centres; every other edge is no-flow
    - {side: west, head: 1.725}
    - {side: east, head: 0}
  conductivity: 15              # or {raster: k.csv}, or {by_zone: {1: 15, 2: 12}} with zones

sources:                        # probability: the chance of each before the samples
  - name: garage
    probability: 0.5
    x: 60
    y: 72
    start: {uniform: [0, 600]}
    mass_rate: {loguniform: [100, 10000]}
  - name: laundry
    probability: 0.5
    x: 95
    y: 112
    start: {uniform: [0, 600]}
    mass_rate: {loguniform: [100, 10000]}
  - name: depot
    probability: 0.5
    x: 45
    y: 95
    start: {uniform: [0, 600]}
    mass_rate: {loguniform: [100, 10000]}

observations:                   # with no `error:`, the misfit is inferred with the rest
  table: samples.csv

forecast:
  times: [900, 1200, 1500]
  threshold: 5
  receptors: {supply well: [320, 88]}
