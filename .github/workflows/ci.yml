name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          # The conformance module needs a newer Go than the root module.
          go-version-file: conformance/go.mod
          cache-dependency-path: "**/go.sum"
      # hack/install-tools.sh gets kube-apiserver, etcd and kubectl with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
