# An invented site, with its files as a consultant gets them. docs/tutorial.md walks through it.
name: depot
units: {length: m, time: d, concentration: ug/L}   # so mass_rate is in mg/d
crs: EPSG:32632                 # GIS layers are converted to it, and maps are exported in it
wells: wells.csv                # the places for every other table

aquifer:
  outline: {file: site.geojson, where: {name: model area}}
  grid: {dx: 12, dy: 12, rotation: 25}   # fitted to the outline, and turned along the flow
  top: 104
  bottom: 94
  porosity: {uniform: [0.2, 0.35]}
  dispersivity: {longitudinal: 10, transverse: 2}
  fixed_heads: [{side: all, head: trend}]   # a plane through the measured levels
  conductivity:                 # a random field; what is left out gets a default prior
    measurements: {table: slug-tests.csv, error: 0.3}
    length: {loguniform: [30, 120]}

sources:
  - name: leak
    within: {file: site.geojson, where: {name: depot yard}}
    start: {uniform: [2014-01-01, 2019-01-01]}
    end: 2020-06-30             # the tank was removed
    mass_rate: {loguniform: [1000, 1000000]}
    residual:                   # the soil under it goes on leaking
      fraction: {loguniform: [0.01, 1]}
      half_life: {loguniform: [300, 10000]}

observations:                   # with no `error:`, it is inferred
  table: lab.xlsx
  analyte: Trichloroethene
  heads: levels.csv

forecast:
  times: [2023-01-01, 2025-01-01, 2028-01-01]
  threshold: 10
  receptors:
    property line: {line: {file: site.geojson, where: {name: property line}}}
    supply well: [512535, 5403380]
