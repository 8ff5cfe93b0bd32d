# How observation error changes what can be learnt of a source: Case 1, a uniform aquifer.
# docs/papers.md gives the choices that the paper leaves open.
name: source-homogeneous
seed: 1
cross_check: mf6
aquifer:
  grid: {nx: 70, ny: 44, dx: 5, dy: 5, refine: 1}   # the data are made on these cells too
  top: 15
  bottom: 0
  confined: false
  porosity: 0.3
  dispersivity: {longitudinal: 15, transverse: 3}
  fixed_heads:
    - {side: west, head: [11.1, 10.9]}
    - {side: east, head: [9.1, 8.9]}
  conductivity: 15
sources:
  - name: tank
    x: {uniform: [40, 90]}
    y: {uniform: [50, 100]}
    start: {uniform: [160, 240]}
    end: 800
    mass_rate: {uniform: [22000, 47000]}
synthetic:
  truth: {tank.x: 55, tank.y: 75, tank.start: 196, tank.mass_rate: 38500}
  wells:
    MW-1: [122.5, 77.5]
    MW-2: [162.5, 97.5]
    MW-3: [202.5, 57.5]
    MW-4: [242.5, 87.5]
    MW-5: [282.5, 72.5]
  times: [820, 850, 890, 940, 1000]
  noise_levels: [0, 0.04, 0.08, 0.12, 0.16, 0.2]
  noise_draws: 5
emulator:
  name: table
  compare: mlp
  mlp: {hidden: [10, 10, 10, 10], activation: relu, solver: lbfgs, iterations: 1000}
sensitivity: {strata: 1000, step: 0.05, relative: true}
