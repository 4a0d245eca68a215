# make dist
version: 2
project_name: andon

before:
  hooks:
    - scripts/dist-files bin/dist

builds:
  - main: ./cmd/andon
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/andon/andon/internal/cli.release={{ .Version }}"]

snapshot:
  version_template: "{{ incpatch .Version }}~{{ .ShortCommit }}"

archives:
  - name_template: "andon_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - "*.md"
      - docs/*
      - { src: bin/dist/NOTICES, strip_parent: true }
      - { src: bin/dist/completions/*, dst: completions, strip_parent: true }
      - { src: internal/cli/service/andon.*, dst: service, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "andon_{{ .Arch }}"
    description: Run many coding agents at once, and see them all in one workspace
    homepage: https://github.com/andon/andon
    maintainer: The Andon authors
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.38)", "tmux (>= 3.2)"]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/andon/copyright }
      - { src: bin/dist/NOTICES, dst: /usr/share/doc/andon/NOTICES }
      - { src: docs/*, dst: /usr/share/doc/andon }
      - { src: internal/cli/service/andon.service, dst: /usr/lib/systemd/user/andon.service }
      - { src: bin/dist/completions/andon.bash, dst: /usr/share/bash-completion/completions/andon }
      - { src: bin/dist/completions/andon.zsh, dst: /usr/share/zsh/vendor-completions/_andon }
      - { src: bin/dist/completions/andon.fish, dst: /usr/share/fish/vendor_completions.d/andon.fish }

changelog:
  disable: true

release:
  github: { owner: andon, name: andon }
