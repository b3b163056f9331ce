export PATH := $(CURDIR)/bin:$(CURDIR)/tools/node_modules/.bin:$(PATH)

# make run LIST=sites.txt [OUT=folder] [FLAGS='--variants all']
OUT ?= out/$(if $(LIST),$(basename $(notdir $(LIST))),sample)
# make bench [BENCH=Capture]
BENCH ?= .
NODE_TOOLS := tools/node_modules/.package-lock.json

.PHONY: build run serve test test-full bench lint generate dist

build:
	go build -o bin/onlooker ./cmd/onlooker

run: build
	@tools/need browser
	bin/onlooker scan $(if $(LIST),'$(LIST)',--sample) --out '$(OUT)' $(FLAGS)

serve: build
	@tools/need browser redis
	bin/onlooker serve --sample --data out/sample-data $(FLAGS)

# One package at a time: tests with a browser in them starve each other on a small machine.
test: build $(NODE_TOOLS)
	@tools/need browser chromium redis jq curl
	go test -p 1 work

test-full: $(NODE_TOOLS)
	@tools/need browser chromium redis jq curl dpkg-deb servers deploy-tools
	go test -p 1 -tags full -timeout 40m work

bench: $(NODE_TOOLS)
	@tools/need browser redis jq
	go test -v -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m work

lint: $(NODE_TOOLS)
	@tools/need golangci-lint
	go vet -tags full work
	golangci-lint run --build-tags full $$(go list -m -f '{{.Dir}}/...')
	buf lint
	buf format --diff --exit-code
	buf breaking --against proto/baseline.binpb
	eslint --config tools/eslint.config.js .
	tsc --checkJs --project tools/tsconfig.json

generate: $(NODE_TOOLS)
	GOWORK=off buf generate
	go generate ./...

# make dist [PLATFORMS=linux/amd64] [VERSION=1.2.3]
dist:
	@tools/need dpkg-deb
	tools/dist dist $(PLATFORMS)

$(NODE_TOOLS): tools/package-lock.json
	@tools/need node
	npm ci --prefix tools
