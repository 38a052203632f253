# `language: rust` cannot install from a virtual workspace, so pip builds the program, through pyproject.toml.
- &hook
  id: haloscope
  name: haloscope
  description: Check stencils and Fortran kernels. Builds haloscope once, with Rust.
  entry: haloscope check --force-exclude
  language: python
  files: (?i)\.(py|f|for|ftn|f77|f90|f95|f03|f08|f18|cuf|fypp|ya?ml)$
  # haloscope uses every core by itself, and a fix can change other files than its own.
  require_serial: true

- <<: *hook
  id: haloscope-system
  description: Check stencils and Fortran kernels with the haloscope that is on PATH.
  language: system
