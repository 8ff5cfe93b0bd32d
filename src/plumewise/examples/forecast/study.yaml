# Where will the plume go, when K is known at a few wells only?
# Results go to results/NAME/ under the working directory.
name: forecast
seed: 1
units: {length: m, time: d, concentration: mg/L}   # so K is in m/d and mass_rate in g/d

aquifer:
  grid: {origin: [0, 0], nx: 46, ny: 31, dx: 10, dy: 10}   # origin: the south-west corner
  top: 0
  bottom: -10
  confined: true
  porosity: 0.3
  dispersivity: {longitudinal: 10, transverse: 3}
  fixed_heads:                  # held at cell centres; every other edge is no-flow
    - {side: west, head: 6.1}
    - {side: east, head: 0}
  conductivity:                 # ln K is a Gaussian random field through the measurements
    measurements: {table: k.csv}          # x, y, k; add `unit: m/s` if K is not in m/d
    covariance: exponential
    mean: {uniform: [0, 4]}               # of ln K, with K in m/d
    variance: {normal: [0.5, 0.5], bounds: [0.01, 3]}
    length: {loguniform: [10, 300]}

sources:
  - {name: leak, x: 155, y: 155, start: 0, mass_rate: 1000, half_life: 500}   # it fades
  - {name: spill, x: 140, y: 170, start: 50, mass: 20000}                     # in one day

forecast: {today: 200, times: [100, 200, 300], realizations: 200, threshold: 5}
