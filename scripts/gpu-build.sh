# Sourced by gpu-check and gpu-bundle: builds every GPU program, and lays them out beside the script that runs them.

# build_gpu_programs NAME cuda|hip [CMAKE_ARGUMENT...]: goes on past a file that does not compile, and then fails.
# If `seconds` is set, it stops when the script has run for that long.
build_gpu_programs() {
  local keep_going=(-k) folder=$build_root/$1
  # No earlier run's programs, choice of files or variants may pass for this one's.
  rm -rf "$folder/gpu-files" "$folder"/{test,samples,benchmark}/gpu/*_"$2"
  # Compressed kernels would not shrink in an archive.
  configure "$1" "-DETL_LIKE_WITH_${2^^}=ON" -DETL_LIKE_WITH_LINALG=OFF -DETL_LIKE_TEST_ON_RUNNER=OFF \
    -DETL_LIKE_BUILD_TESTS=ON -DETL_LIKE_TEST_FOLDERS=gpu -DETL_LIKE_TEST_FLAGS= -DETL_LIKE_GPU_SUITE="$2" \
    -DETL_LIKE_GPU_PROGRAMS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O2 -DCMAKE_CUDA_FLAGS=--no-compress \
    -DETL_LIKE_GPU_SUITE_FILES=. -DETL_LIKE_GPU_VARIANTS= "${@:3}" || exit
  if [[ -d $folder/gpu-files ]] && ! ls "$folder/gpu-files" | grep -E '^test_gpu_(suite|nn|models)_' >/dev/null; then
    echo "ETL_LIKE_GPU_SUITE_FILES matches no test file." >&2
    exit 2
  fi
  if [[ -f $folder/build.ninja ]]; then keep_going=(-k 0); fi
  local build=(cmake --build "$folder" --parallel "$jobs" -- "${keep_going[@]}")
  if [[ ${seconds:-} ]]; then
    # timeout has a process group of its own, which the terminal's Ctrl-C does not reach.
    timeout $((seconds > SECONDS ? seconds - SECONDS : 1)) "${build[@]}" &
    trap 'kill $! 2>/dev/null; exit 130' INT
    wait $!
  else
    "${build[@]}"
  fi
}

# stage_gpu_programs NAME cuda|hip FOLDER
stage_gpu_programs() {
  local from=$build_root/$1 to=$3
  rm -rf "$to"
  mkdir -p "$to/bin"
  find "$from"/{test,samples,benchmark}/gpu -maxdepth 1 -type f -name "*_$2" -exec cp {} "$to/bin" \;
  cat "$from"/gpu-files/*_"$2".txt >"$to/tests.txt"
  echo "$2" >"$to/vendor"
  grep -E '^(CMAKE_CUDA_ARCHITECTURES|AMDGPU_TARGETS|ETL_LIKE_GPU_SUITE_FILES):' "$from/CMakeCache.txt" >"$to/build.txt"
  git -C "$root" describe --always --dirty >>"$to/build.txt" 2>/dev/null || true
  cp "$root"/benchmark/gpu/*.py "$to"
  cp "$root/scripts/gpu-run" "$to/run"
}
