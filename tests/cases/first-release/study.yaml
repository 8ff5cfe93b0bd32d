# As the first release ran it. `stored` holds the results that it wrote, without working files.
name: first-release
aquifer:
  grid: {nx: 20, ny: 12, dx: 10, dy: 10, refine: 1}
  top: 0
  bottom: -10
  porosity: 0.3
  dispersivity: {longitudinal: 15, transverse: 4}
  fixed_heads: [{side: west, head: 1}, {side: east, head: 0}]
  conductivity: 15
sources:
  - {name: tank, x: 50, y: {uniform: [40, 80]}, mass_rate: {loguniform: [300, 3000]}}
observations: {table: samples.csv, error: {relative: 0.15}}
forecast: {times: [600], threshold: 5, realizations: 20, receptors: {supply: [160, 60]}}
sampler: {name: metropolis, chains: 4, steps: 4000, kept: 3000}
