name: haloscope
description: Check stencils and Fortran kernels, and annotate the findings
branding:
  icon: grid
  color: blue

inputs:
  paths:
    description: The files and folders to check, one on each line
    default: "."
  args:
    description: More flags for `haloscope check`, split at blanks
    default: ""
  sarif-file:
    description: Where to write a SARIF report too, for code scanning
    default: ""

runs:
  using: composite
  steps:
    - id: sources
      name: Identify the version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock grammars server -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=haloscope-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/haloscope
        key: ${{ steps.sources.outputs.key }}

    - id: build
      name: Build haloscope
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # From the action's folder, so that the checked project's Cargo and rustup settings do not apply.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path server/cli --root "$RUNNER_TEMP/haloscope"

    # Now, as a job with findings fails, and would save nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/haloscope
        key: ${{ steps.sources.outputs.key }}

    - id: check
      name: Check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -o noglob
        arguments=($ARGS --)
        while IFS= read -r path; do
          [ -z "$path" ] || arguments+=("$path")
        done <<<"$PATHS"
        program=$RUNNER_TEMP/haloscope/bin/haloscope
        if [ -n "$SARIF_FILE" ]; then
          # The next command gives the same status.
          "$program" check --format sarif "${arguments[@]}" >"$SARIF_FILE" || true
        fi
        "$program" check --format github "${arguments[@]}"
