name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The rigs need root on Debian 12.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache
            ~/.npm
            /go/pkg/mod
          key: caches-${{ hashFiles('go.sum', 'web/package-lock.json', 'scripts/**') }}
          restore-keys: caches-
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: golang:1.26-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for the version, and since a shallow clone can't be pushed from
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make check-dist
