# 'make release' builds all of this into dist/. See docs/install.md.
version: 2
project_name: synat

before:
  hooks:
    - rm -rf bin/extras
    - go run ./internal/release extras bin/extras

builds:
  - main: ./cmd/synat
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X synat/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - NOTICE
      - README*
      - CHANGELOG.md
      - docs
      - examples
      - { src: bin/extras/THIRD-PARTY-NOTICES, strip_parent: true }
      - { src: bin/extras/completions, dst: completions }
      - { src: bin/extras/man/man1, dst: man/man1 }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The synat authors
    license: Apache-2.0
    section: utils
    description: |-
      mine attack trees from security discussions, and rank vulnerabilities
      synat turns Stack Exchange threads, GitHub issues and reports into attack trees
      linked to CWE, CAPEC and CVE, and orders scanner findings by their chance of
      exploitation. Its model is built in, and it works offline.
    recommends: [ca-certificates]
    contents:
      - { src: bin/extras/man/man1/*, dst: /usr/share/man/man1/ }
      - { src: bin/extras/completions/synat.bash, dst: /usr/share/bash-completion/completions/synat }
      - { src: bin/extras/completions/_synat, dst: /usr/share/zsh/vendor-completions/_synat }
      - { src: bin/extras/completions/synat.fish, dst: /usr/share/fish/vendor_completions.d/synat.fish }
      - { src: bin/extras/THIRD-PARTY-NOTICES, dst: /usr/share/doc/synat/THIRD-PARTY-NOTICES }
      - { src: LICENSE, dst: /usr/share/doc/synat/copyright }
      - { src: NOTICE, dst: /usr/share/doc/synat/NOTICE }
      - { src: docs, dst: /usr/share/doc/synat/docs, type: tree }
      - { src: examples, dst: /usr/share/doc/synat/examples, type: tree }

checksum:
  name_template: checksums.txt

# CHANGELOG.md is written by hand, and dist/ is published as it is.
changelog:
  disable: true
release:
  disable: true
