lang: C
procs: 4
group: history
variables:
  - { name: heat, type: double, global-dims: [12, 8], decomp-procs: [2, 2] }
  - { name: rain, type: real, dims: [4], decomposition: [[[0, 3]], [[5, 8]]] }
