# How did the release change over time? The samples come from three pulses.
# Results go to results/NAME/ under the working directory.
name: history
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
    x: 72
    y: 88
    start: 0                    # the earliest that anything may have been released
    history: {steps: 20}        # an unknown rate in each stretch up to the last sample
    mass_rate: {loguniform: [50, 5000]}   # its average; with no `end`, it may go on

observations:                   # with no `error:`, the misfit is inferred with the rest
  table: samples.csv
