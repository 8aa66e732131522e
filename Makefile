# The front door to the CMake build. docs/contributing.md describes each target.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?=

configure = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
# The generated build runs its own jobs, so it must not inherit this make's.
build = env MAKEFLAGS=-s cmake --build $(BUILD) --parallel $(JOBS) --target
with_toolkit = scripts/with-toolkit $(BUILD)

.PHONY: all install deb record-api demo test races bench fuzz lint wheel octave-package clean
.NOTPARALLEL:

all:
	@scripts/dependencies build service
	$(configure)
	$(build) product

# CMake takes DESTDIR from the environment, where make puts it.
install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then PATH="$$PATH:/sbin" ldconfig; fi

# CPack would write over the list of what `make install` wrote, or fail where root owns that.
deb: manifest = $(BUILD)/install_manifest.txt
deb: all
	@scripts/dependencies deb
	@[ ! -e $(manifest) ] || mv -n $(manifest) $(manifest).kept
	cpack --config $(BUILD)/CPackConfig.cmake; status=$$?; rm -f $(manifest); \
	    [ ! -e $(manifest).kept ] || mv $(manifest).kept $(manifest); exit $$status

record-api:
	@scripts/dependencies build service demo
	$(configure)
	$(build) gantry
	scripts/public-api.py --record $(BUILD)/lib/libgantry.so

octave-package:
	@scripts/dependencies build service octave
	$(configure)
	$(build) octave_package

demo: all
	@scripts/dependencies demo
	@examples/demo/run $(BUILD)

test:
	@scripts/dependencies build service demo debugging
	$(with_toolkit) $(configure)
	$(with_toolkit) $(build) all
	$(with_toolkit) ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure $(CTEST_FLAGS)
	@scripts/check-skips $(BUILD) --list

# ThreadSanitizer cannot start where addresses are drawn from more than 28 bits, as recent kernels draw them.
races: override BUILD := $(BUILD)-races
races:
	@scripts/dependencies build service
	$(configure) -DGANTRY_SANITIZE=thread
	$(build) test_stress_driver_threads test_stress_api_threads
	$$(setarch -R true 2>/dev/null && echo setarch -R) ctest --test-dir $(BUILD) --output-on-failure -R '^stress_.*_threads$$'

bench: all
	$(with_toolkit) $(build) bench

# The run of 0 seconds is too short to repay an optimised build.
fuzz:
	@scripts/dependencies build service fuzz
	$(with_toolkit) $(configure)
	$(with_toolkit) $(build) fuzz_inputs
	cmake -S fuzz -B $(BUILD)/fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang-19 \
	    -DCMAKE_C_FLAGS=$(if $(filter 0,$(FUZZ_SECONDS)),-O0,-O1)
	env MAKEFLAGS=-s cmake --build $(BUILD)/fuzz --parallel $(JOBS)
	python3 fuzz/run.py $(BUILD) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@scripts/dependencies build service octave python-headers lint
	$(with_toolkit) $(configure)
	JOBS=$(JOBS) scripts/lint $(BUILD)

wheel:
	@scripts/dependencies build python-headers
	scripts/wheel $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-races build-wheel
