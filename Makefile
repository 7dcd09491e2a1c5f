# The everyday commands. .ci/run installs the tools that they need.

GOLANGCI_LINT ?= golangci-lint
FUZZTIME ?= 30s
BROWSER_TESTS = internal/web/testdata/browser

.PHONY: build test test-arm64 lint format cross browser picture fuzz bench timings docs vuln release clean

build:
	CGO_ENABLED=0 go build ./cmd/synat

# Set SYNAT_TESTDATA to run the tests on outside data too.
test:
	go test ./...

# The NEON kernels, under emulation. Needs qemu-user.
test-arm64:
	GOARCH=arm64 go test -exec qemu-aarch64 ./internal/nn/...

lint:
	@untidy=$$(gofmt -l .); test -z "$$untidy" || { echo "run 'make format' for: $$untidy"; exit 1; }
	go mod tidy -diff
	$(GOLANGCI_LINT) run

format:
	$(GOLANGCI_LINT) fmt

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o bin/darwin-arm64/ ./cmd/synat
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -o bin/windows-amd64/ ./cmd/synat

# Checks the workbench's scripts, and installs what its browser tests need. Needs npm and chromium.
browser:
	cd $(BROWSER_TESTS) && npm install --silent --no-package-lock --no-audit --no-fund && npx tsc

# The README's picture. SERVE takes more flags for the server, such as --model.
picture: build browser
	node $(BROWSER_TESTS)/picture.js ./synat serve $(SERVE)

# Go fuzzes one function at a time.
fuzz:
	@for package in $$(go list ./...); do \
		for name in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; \
	done

bench:
	go test -run '^$$' -bench . -benchmem ./...

# ROWS picks rows by name, as in: make timings ROWS='extract/.*/one'
timings:
	go run ./internal/timings '$(ROWS)'

docs:
	go run ./internal/release commands >docs/commands.md

# Needs govulncheck. GOVULNDB may name a copy of its database, as file:///PATH.
vuln:
	govulncheck $(if $(GOVULNDB),-db $(GOVULNDB)) ./cmd/synat

# Needs goreleaser. Unless HEAD is tagged, this makes a snapshot.
release:
	goreleaser release --clean $$(git describe --tags --exact-match >/dev/null 2>&1 || echo --snapshot)

clean:
	rm -rf synat bin dist
