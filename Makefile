VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
RIVALS ?= $(or $(TMPDIR),/tmp)/edgepilot-rivals
BROWSER ?= $(shell .ci/install chrome)
SERVER = ./cmd/edgepilot-mcp
# The packages in which git grep finds something.
holding = $(sort $(patsubst %/,./%,$(dir $(shell git grep -l $(1)))))

.PHONY: build demo test test-race test-node lint generate bench real-apps yardstick soak fuzz dist

build:
	CGO_ENABLED=0 go build -trimpath $(SERVER)

demo: build
	@.ci/install chrome >/dev/null
	./edgepilot-mcp demo

test:
	@.ci/install chrome shell display databases >/dev/null
	go test $(TESTFLAGS) -timeout 20m -parallel 4 ./...

# Every package that has a lock, under the race detector. Of those that drive Chrome, only the tests that do things at once.
IN_CHROME = ./tools ./session $(SERVER)
test-race:
	@.ci/install chrome shell >/dev/null
	go test -race $(filter-out $(IN_CHROME),$(call holding,'sync\..*Mutex' -- '*.go' ':!*_test.go'))
	go test -race -p 1 -run 'Simultaneous|SentTogether|OnceSetup|TwoServers|Guard' $(IN_CHROME)

# The exports in their real tools, and the official TypeScript client.
test-node: .ci/node_modules .ci/exports/node_modules
	@.ci/install chrome java >/dev/null
	go test -tags exports ./scenarios/internal/convert
	go test -tags exports -run TypeScript $(SERVER)

lint: .ci/node_modules
	go mod tidy -diff
	go vet -tags exports,capture ./...
	GOOS=windows go vet ./session/job ./session/internal/chrome $(SERVER)/internal/app
	golangci-lint run
	.ci/node_modules/.bin/eslint --config .ci/eslint.config.js session/internal/page/scripts ./tools/measure/realapps
	.ci/node_modules/.bin/tsc --project .ci/tsconfig.json

%/node_modules: %/package-lock.json
	CYPRESS_INSTALL_BINARY=0 npm ci --prefix $* --no-audit --no-fund --loglevel=error
	@touch $@

# The scenario schema, the tool reference and the exports' expected files.
generate:
	go test ./scenarios/format -run Schema -update
	go test ./tools -run ToolReference -update
	go test ./scenarios/internal/convert -update

bench: build
	npm install --prefix $(RIVALS) --no-audit --no-fund --loglevel=error @playwright/test@1.66.1 @playwright/mcp@0.0.86 agent-browser@0.41.2
	go run ./tools/measure/bench -browser "$(BROWSER)" -rivals $(RIVALS)
	go test -p 1 -run '^$$' -bench . ./session ./oracle ./scenarios/internal/database

real-apps: build
	@.ci/install chrome >/dev/null
	go run ./tools/measure/realapps -binary edgepilot-mcp $(APPS)

yardstick:
	go run ./tools/measure/yardstick $(EDGEPILOT_CAPTURE)

soak:
	go test ./tools -timeout 60m -parallel 2 -run 'Flake|PersonsFlow' -soak 1000 -human-rounds 20

fuzz:
	for package in $(call holding,'^func Fuzz' -- '*_test.go'); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do go test -run '^$$' -fuzz "^$$target$$" -fuzztime 20s $$package || exit 1; done; \
	done

dist:
	rm -rf dist
	for os in linux darwin windows; do for arch in amd64 arm64; do \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' \
			-o dist/edgepilot-mcp-$$os-$$arch$$([ $$os = windows ] && echo .exe) $(SERVER) || exit 1; \
	done; done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) edgepilot-mcp-* > SHA256SUMS
