# Sourced by the other scripts: where things are, and how to configure, build and test.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=${ETL_LIKE_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

native=-march=native
"${CXX:-c++}" $native -E -x c++ /dev/null &>/dev/null || ! command -v "${CXX:-c++}" >/dev/null || native=""

# The sanitized builds have the same flags, so that they compile the library once.
sanitized=(-DCMAKE_BUILD_TYPE=None -DETL_LIKE_WERROR=ON -DETL_LIKE_ALL_WIDTHS=OFF -DETL_LIKE_TEST_FLAGS=
  -DCMAKE_CXX_FLAGS="-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all $native")

# Builds that share sources and flags compile them once, and so does a build folder that is made anew.
use_ccache() {
  command -v ccache >/dev/null || return 0
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache} CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}
  export CCACHE_NOHASHDIR=1 # or no build with -g would share
  export CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros
}

install_packages() { "$root/scripts/install-packages" "$@"; }

# python_packages NAME...: installs those of requirements.txt in $build_root/venv, and puts that first on the PATH.
python_packages() {
  local name
  for name; do
    grep -q "^$name>=" "$root/requirements.txt" || { echo "requirements.txt gives no versions of $name." >&2; return 1; }
  done
  [[ -x $build_root/venv/bin/pip ]] || python3 -m venv "$build_root/venv"
  "$build_root/venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$root/requirements.txt" "$@"
  export PATH=$build_root/venv/bin:$PATH
}

# configure NAME [CMAKE_ARGUMENT...]: sets up $build_root/NAME, with no tests, samples or benchmarks unless asked for.
configure() {
  use_ccache
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S "$root" -B "$build_root/$1" \
    -DETL_LIKE_BUILD_TESTS=OFF -DETL_LIKE_BUILD_SAMPLES=OFF -DETL_LIKE_BUILD_BENCHMARKS=OFF "${@:2}"
}

# configure_native [CMAKE_ARGUMENT...]: the one build, for this processor alone, that the demo, the models and the
# benchmark share.
configure_native() {
  configure native --log-level=WARNING -DETL_LIKE_BUILD_SAMPLES=ON -DETL_LIKE_ALL_WIDTHS=OFF \
    -DCMAKE_CXX_FLAGS="$native${CXXFLAGS:+ $CXXFLAGS}" "$@"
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

# count_gpu_instructions NAME: takes the launches from that build, and compiles the kernels itself.
count_gpu_instructions() {
  python_packages numpy nvidia-cuda-nvdisasm >&2
  PATH=$PATH:$(echo "$build_root"/venv/lib/python*/site-packages/nvidia/cu13/bin) PYTHONPATH=$root/test/gpu \
    python3 -B -m instructions.count "$build_root/$1/benchmark/gpu/gpu_launches"
}
