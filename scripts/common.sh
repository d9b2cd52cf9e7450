# Sourced by the other scripts: where things are, and how to configure, build and test.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=${ETL_LIKE_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

install_packages() { "$root/scripts/install-packages" "$@"; }

# configure NAME [CMAKE_ARGUMENT...]: sets up $build_root/NAME, with no tests, samples or benchmarks unless asked for.
configure() {
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S "$root" -B "$build_root/$1" \
    -DETL_LIKE_BUILD_TESTS=OFF -DETL_LIKE_BUILD_SAMPLES=OFF -DETL_LIKE_BUILD_BENCHMARKS=OFF "${@:2}"
}

# build NAME [TARGET...]
build() { cmake --build "$build_root/$1" --parallel "$jobs" ${2:+--target "${@:2}"}; }

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() { ctest --test-dir "$build_root/$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"; }

# check_folders NAME "FOLDER;..." [CMAKE_ARGUMENT...]: builds and runs those folders of test/.
check_folders() {
  configure "$1" -DETL_LIKE_BUILD_TESTS=ON -DETL_LIKE_TEST_FOLDERS="$2" "${@:3}"
  build "$1"
  run_tests "$1"
}
