# One well has found a plume. Where should the next one go?
# Results go to results/NAME/ under the working directory.
name: drilling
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

sources:
  - name: tank
    x: {uniform: [40, 110]}
    y: {uniform: [60, 120]}
    start: {uniform: [0, 300]}  # on the same clock as the samples' times
    end: 600                    # leave it out if the release continues
    mass_rate: {loguniform: [100, 10000]}

observations:                   # with no `error:`, the misfit is inferred with the rest
  table: samples.csv

forecast: {times: [900], realizations: 500, threshold: 5}
drilling: {time: 900}           # add `receptor: NAME` to learn of a receptor, not of the source
