# What the model of ../diffusion writes at each restart, on six ranks.
lang: C
procs: 6
group: restart
steps: 10
buf_size_mb: 16
variables:
  - {name: /run/dt, type: double, dims: scalar, value: 0.25}
  - name: /state/phi
    type: double
    global-dims: [200, 100, 80]
    decomp-procs: [3, 2, 1]
  - name: /surface/height
    type: real
    dims: [120, 100]
    decomposition:
      - [[0, 119], [0, 99]]
      - [[120, 199], [0, 39]]
      - [[120, 199], [40, 99]]
