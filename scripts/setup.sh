# Sourced by the other scripts: it makes the environment in .env and builds the sources, each only when needed.
# All that it prints goes to standard error, so a command's own output stays clean.
#
#   RESTIR_CUDA=1 or 0   build the CUDA device, or do not (default: if there is a GPU, or if it was built before)
#   CUDAARCHS=90         the CUDA architectures to build for (default: those of the GPUs present)
#   RESTIR_BUILD=DIR     the build folder (default: build/release)

set -euo pipefail
root=$(CDPATH='' cd -- "$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")/.." && pwd)
build=$(realpath -m -- "${RESTIR_BUILD:-$root/build/release}")
prefix=$(realpath -m -- "$root/.env")

say() { printf 'restir: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }

# holds FILE TEXT: whether the file exists and has exactly that text.
holds() { [[ -f $1 && $(<"$1") == "$2" ]]; }

# exclusively COMMAND...: runs it while no other script sets up this checkout.
exclusively() {
    mkdir -p "$root/build"
    {
        flock -n 9 || { say "waiting for another set-up to finish"; flock 9; }
        "$@" >&2 </dev/null 9>&-
    } 9>"$root/build/.lock"
}

# conda-forge's gcc cannot run from a path with a space in it. There, .env is a link into the user's cache.
if [[ $prefix == *[[:space:]]* ]]; then
    prefix=$(realpath -m -- "${XDG_CACHE_HOME:-$HOME/.cache}/restir/environment-$(sha256sum <<<"$root" | cut -c 1-12)")
    [[ $prefix != *[[:space:]]* ]] || die "make '$root/.env' a symbolic link to a folder with no space in its path"
    ln -sfT -- "$prefix" "$root/.env"
fi

environment_is_current() { holds "$prefix/.installed/$1" "$prefix $(<"$root/$1")"; }

install_environment() {
    environment_is_current "$1" && return
    local tool action=update
    tool=$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1) || true
    [[ $tool ]] || die "micromamba, mamba or conda must be on the PATH. micromamba is one file and needs no root:" \
        "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    if [[ -f $prefix/.installed/$1 && $(<"$prefix/.installed/$1") != "$prefix "* ]]; then
        die "a conda environment cannot be moved: delete '$root/.env', and run this again"
    fi
    [[ -d $prefix/conda-meta ]] || action=create
    say "installing the packages of $1 into $prefix"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true PYTHONNOUSERSITE=1 PYTHONPATH='' \
        "$tool" env "$action" --prefix "$prefix" --file "$root/$1" || die "installing $1 failed"
    mkdir -p "$prefix/.installed"
    printf '%s\n' "$prefix $(<"$root/$1")" >"$prefix/.installed/$1"
}

# need_environment [dev] [cluster] [lint] [cuda]: environment.yml, and these additions to it.
need_environment() {
    local part file
    for part in "" "$@"; do
        file=environment${part:+-$part}.yml
        environment_is_current "$file" || exclusively install_environment "$file"
    done
}

has_gpu() { compgen -G '/dev/nvidia[0-9]*' >/dev/null || [[ -e /usr/lib/wsl/lib/libcuda.so ]]; }

# cached NAME: the value that the build folder was last configured with.
cached() { [[ ! -f $build/CMakeCache.txt ]] || sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# Sets `nvcc`. Those before version 13.4 refuse GCC 16.
find_nvcc() {
    for nvcc in "$(cached CMAKE_CUDA_COMPILER)" "$(type -P nvcc)"; do
        [[ -x $nvcc && $("$nvcc" --version) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
            ((100 * BASH_REMATCH[1] + BASH_REMATCH[2] >= 1304)) && return
    done
    install_environment environment-cuda.yml
    nvcc=$prefix/lib/python3.12/site-packages/nvidia/cu13/bin/nvcc
}

configure() {
    local cuda nvcc options=()
    if [[ -f $build/CMakeCache.txt && $(cached CMAKE_HOME_DIRECTORY) != "$root" ]]; then
        die "'$build' was built in another place: delete it, and run this again"
    fi
    case ${RESTIR_CUDA:-} in
        1) cuda=ON ;;
        0) cuda=OFF ;;
        "") if has_gpu || [[ $(cached RESTIR_CUDA) == ON ]]; then cuda=ON; else cuda=OFF; fi ;;
        *) die "RESTIR_CUDA must be 1 or 0, not '$RESTIR_CUDA'" ;;
    esac
    options+=("-DRESTIR_CUDA=$cuda")
    if [[ $cuda == ON ]]; then
        find_nvcc
        options+=("-DCMAKE_CUDA_COMPILER=$nvcc" "-DCMAKE_CUDA_HOST_COMPILER=$prefix/bin/g++")
        if [[ ${CUDAARCHS:-} ]]; then
            options+=("-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS")
        elif has_gpu && [[ ! $(cached CMAKE_CUDA_ARCHITECTURES) ]]; then
            options+=(-DCMAKE_CUDA_ARCHITECTURES=native)
        fi
    fi
    # The C++ tests need doctest, which only the development environment has.
    if [[ -f $prefix/.installed/environment-dev.yml ]]; then options+=(-DRESTIR_TESTS=ON); else options+=(-DRESTIR_TESTS=OFF); fi
    [[ -f $build/build.ninja ]] && holds "$build/.options" "${options[*]}" && return
    say "configuring $build"
    PATH=$prefix/bin:$PATH cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING "${options[@]}" \
        "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CXX_COMPILER=$prefix/bin/g++" "-DPython_EXECUTABLE=$prefix/bin/python" ||
        die "configuring failed"
    printf '%s\n' "${options[*]}" >"$build/.options"
}

# A stamp is made before a build starts and counts once it has succeeded, so an edit during a build is not missed.
# Asking `find` takes a few milliseconds, where ninja would start CMake to look for new files.
build_is_current() {
    local stamp=$1 wanted=$2 watched=() path
    holds "$stamp" "$wanted" && [[ -x $build/bin/restir ]] || return 1
    for path in CMakeLists.txt cmake cli core integrators experiments tests .env/.installed; do
        [[ ! -e $root/$path ]] || watched+=("$root/$path")
    done
    # A folder's time tells of files that were removed from it.
    [[ ! $(find "${watched[@]}" "$build/.options" \( -name __pycache__ -o -path "$root/experiments/restir" \) -prune -o \
        -cnewer "$stamp" ! -name '*.py' ! -name '*.json' -print -quit) ]]
}

compile() {
    local stamp=$1 wanted=$2
    shift 2
    build_is_current "$stamp" "$wanted" && return
    configure
    printf '%s\n' "$wanted" >"$stamp.new"
    say "building"
    PATH=$prefix/bin:$PATH ninja -C "$build" -j "$(nproc)" "$@" || die "the build failed"
    mv "$stamp.new" "$stamp"
}

# need_build [TARGET...]: the program, the Python module and these. It then puts them, and .env, on the search paths.
need_build() {
    local IFS=- gpu=no
    local stamp=$build/.built${*:+-$*}
    IFS=$' \t\n'
    has_gpu && gpu=yes
    local wanted="$root cuda=${RESTIR_CUDA:-} architectures=${CUDAARCHS:-} gpu=$gpu"
    build_is_current "$stamp" "$wanted" || exclusively compile "$stamp" "$wanted" restir _restir "$@"
    export PATH=$build/bin:$prefix/bin:$PATH PYTHONPATH=$build/python${PYTHONPATH:+:$PYTHONPATH} PYTHONNOUSERSITE=1
}

# need_sanitized TARGET: builds one of the programs of tests/fuzz/CMakeLists.txt with clang, in the folder `sanitized`.
need_sanitized() {
    need_environment dev cluster lint
    export PATH=$prefix/bin:$PATH
    sanitized=$root/build/sanitized
    [[ -f $sanitized/build.ninja ]] || cmake -S "$root" -B "$sanitized" -G Ninja --log-level=WARNING \
        "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CXX_COMPILER=$prefix/bin/clang++" "-DPython_EXECUTABLE=$prefix/bin/python"
    ninja -C "$sanitized" -j "$(nproc)" "$1" >&2 || die "the build failed"
}
