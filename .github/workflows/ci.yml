name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The service tests install packages and make namespaces, so they run as root.
      - run: sudo env "PATH=$PATH" "GIT_CONFIG_GLOBAL=$RUNNER_TEMP/gitconfig" sh -c 'git config --global safe.directory "*" && .ci/run'
