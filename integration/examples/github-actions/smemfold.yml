# Copy this to .github/workflows/ in a CMake project. It annotates a pull request with smemfold's
# findings, and puts the report in the job's summary. No GPU is needed.
#
# Set the repository variables SMEMFOLD_REPOSITORY (owner/name) and SMEMFOLD_REF (a tag or commit).
name: Shared memory

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  smemfold:
    runs-on: ubuntu-24.04
    env:
      SMEMFOLD_BUILD_DIR: ${{ github.workspace }}/.smemfold/build
    steps:
      - uses: actions/checkout@v4

      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SMEMFOLD_REPOSITORY }}
          ref: ${{ vars.SMEMFOLD_REF }}
          path: .smemfold

      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: smemfold-${{ runner.arch }}-${{ vars.SMEMFOLD_REF }}

      # This also installs nvcc if the runner has none.
      - name: Build smemfold
        run: |
          CCACHE_DIR=~/.cache/ccache .smemfold/build.sh build
          source "$SMEMFOLD_BUILD_DIR/env.sh"
          env | grep -E '^(PATH|NVCC_CCBIN)=' >> "$GITHUB_ENV"

      - name: Configure the project
        run: cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_CUDA_ARCHITECTURES=90

      - name: Lint
        run: smemfold lint -p build --format github

      - name: Report
        if: ${{ !cancelled() }}
        run: smemfold report -p build --format markdown >> "$GITHUB_STEP_SUMMARY"
