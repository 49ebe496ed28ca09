# shellcheck shell=bash

# cmake_configure FOLDER [-DOPTION=VALUE...] is quiet unless something is wrong. A folder that was
# configured before keeps its generator.
cmake_configure() {
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@" >/dev/null
}
