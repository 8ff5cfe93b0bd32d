# Where did the plume come from? Anything uncertain is a prior, written in place of a number.
# Results go to results/NAME/ under the working directory.
name: source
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
    # half_life: {loguniform: [500, 50000]}          # if it fades
    # residual: {fraction: {uniform: [0, 0.5]}}      # if it leaks on after `end`

observations:                   # with no `error:`, the misfit is inferred with the rest
  table: samples.csv            # well, x, y, time, concentration; "<0.5" is a non-detect

forecast: {times: [600, 900, 1200], realizations: 200, threshold: 5}
