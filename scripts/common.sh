# Sourced by the other scripts: where things are, and how to configure, build and test.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=${ETL_LIKE_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

sanitizer_flags="-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"

# Builds that share sources and flags compile them once, and so does a build folder that is made anew.
use_ccache() {
  command -v ccache >/dev/null || return 0
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache} CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}
  export CCACHE_NOHASHDIR=1 # or no build with -g would share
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
  PATH=$PATH:$(echo "$build_root"/venv/lib/python*/site-packages/nvidia/cu13/bin) PYTHONPATH=$root/benchmark \
    python3 -B -m gpu.count "$build_root/$1/benchmark/gpu/gpu_launches"
}
