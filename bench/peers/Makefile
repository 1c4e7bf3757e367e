# Builds the programs that `go run ./bench -peers` times. It needs g++ and Rust 1.88 or later.
#
# ARCH is the processor to build for. CRATES, if set, is a folder of crates to use
# in place of the network, such as /usr/share/cargo/registry with Debian's librust-rayon-dev.
ARCH ?= native
LOCAL = --offline --config 'source.crates-io.replace-with="local"' --config 'source.local.directory="$(CRATES)"'

all: build/floor build/rayon

build/floor: floor.cpp
	mkdir -p build
	$(CXX) -std=c++20 -O3 -march=$(ARCH) -fopenmp -o $@ $<

build/rayon: rayon/Cargo.toml $(wildcard rayon/src/*.rs)
	RUSTFLAGS='-C target-cpu=$(ARCH)' cargo build --release --manifest-path $< --target-dir build/cargo $(if $(CRATES),$(LOCAL))
	cp build/cargo/release/peers $@

.PHONY: all
