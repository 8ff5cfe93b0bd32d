# How the prior on ln K's mean, variance and length changes a plume forecast.
# The site is MT3DMS test problem P03. docs/papers.md gives the choices that the paper leaves open.
name: prior-influence
seed: 1
cross_check: mf6
aquifer:
  grid: {nx: 46, ny: 31, dx: 10, dy: 10}
  top: 0
  bottom: -10
  confined: true
  porosity: 0.3
  dispersivity: {longitudinal: 10, transverse: 3}
  fixed_heads:
    - {side: west, head: 6.09}
    - {side: east, head: 0}
  conductivity:
    covariance: exponential
    mean: {uniform: [0, 2]}
    variance: {uniform: [0, 2]}
    length: {uniform: [0, 300]}
sources:
  - {name: well, x: 155, y: 155, start: 0, water_rate: 1, concentration: 1000}
synthetic:
  truth: {conductivity.mean: 2, conductivity.variance: 0.5, conductivity.length: 100}
  conductivity_lattice: [5, 4]
prior_sets:
  uniform: {}
  gaussian:
    conductivity.mean: {normal: [2, 0.5], bounds: [0, 2]}
    conductivity.variance: {normal: [0.5, 0.5], bounds: [0, 2]}
    conductivity.length: {normal: [100, 75], bounds: [0, 300]}
forecast: {times: [100, 200, 300], realizations: 200, threshold: 5}
