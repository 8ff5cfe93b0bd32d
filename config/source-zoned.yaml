# How observation error changes what can be learnt of a source: Case 2, an irregular aquifer of
# three zones. The outline, zones and wells are this project's own; see docs/papers.md.
name: source-zoned
seed: 1
cross_check: mf6
aquifer:
  grid: {nx: 70, ny: 44, dx: 5, dy: 5, refine: 1}   # the data are made on these cells too
  top: 15
  bottom: 0
  confined: false
  zones: {raster: source-zoned-zones.txt}
  porosity: 0.3
  dispersivity: {longitudinal: 15, transverse: 3}
  fixed_heads:
    - {side: west, head: [11.1, 11.3]}
    - {side: east, head: [8.8, 9]}
  conductivity: {by_zone: {1: 15, 2: 12, 3: 10}}
sources:
  - name: tank
    x: {uniform: [50, 100]}
    y: {uniform: [90, 140]}
    start: {uniform: [160, 240]}
    end: 800
    mass_rate: {uniform: [22000, 47000]}
synthetic:
  truth: {tank.x: 75, tank.y: 125, tank.start: 205, tank.mass_rate: 37500}
  wells:
    MW-1: [137.5, 122.5]
    MW-2: [172.5, 137.5]
    MW-3: [207.5, 92.5]
    MW-4: [247.5, 112.5]
    MW-5: [282.5, 92.5]
  times: [820, 850, 890, 940, 1000]
  noise_levels: [0, 0.04, 0.08, 0.12, 0.16, 0.2]
  noise_draws: 5
emulator:
  name: table
  compare: mlp
  mlp: {hidden: [10, 10, 10, 10], activation: relu, solver: lbfgs, iterations: 1000}
sensitivity: {strata: 1000, step: 0.05, relative: true}
