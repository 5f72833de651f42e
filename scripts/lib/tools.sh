# shellcheck shell=bash
# Installs what the tests and benchmarks need, if it is missing. Source it from the checkout's root.
# Only Debian's packages go into the system; all else goes into target/tools.

tools=$PWD/target/tools
export PATH=$tools/python/bin:$PATH:$tools/bin
export PORTENT_PYTHON=$tools/python/bin/python

step() {
    printf '\n== %s\n' "$1" >&2
}

have() {
    type -P "$1" >/dev/null
}

apt_install() {
    if ! have apt-get; then
        echo "error: please install $*; only on Debian and its kin is that done for you" >&2
        exit 1
    fi
    step "installing $*"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_debian PROGRAM:PACKAGE...
need_debian() {
    local pair missing=()
    for pair in "$@"; do
        have "${pair%%:*}" || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} -eq 0 ] || apt_install "${missing[@]}"
}

# need_conda PROGRAM...: for those that Debian 12 lacks. Each is named like its conda-forge package.
need_conda() {
    local program missing=()
    for program in "$@"; do
        have "$program" || missing+=("$program")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! have micromamba; then
        echo "note: ${missing[*]} not found; install them or micromamba, or their tests skip" >&2
        return 0
    fi
    step "installing ${missing[*]}"
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge "$@"
    mkdir -p "$tools/bin"
    for program in "$@"; do
        ln -sf "$tools/conda/bin/$program" "$tools/bin/"
    done
}

# need_crate PROGRAM VERSION: builds it without optimisation, which saves more time than it costs.
need_crate() {
    ! "$tools/bin/$1" --version 2>/dev/null | grep --quiet --word-regexp --fixed-strings "$2" || return 0
    step "installing $1 $2"
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
        cargo install --quiet --locked --root "$tools" "$1@$2"
}

# need_python REQUIREMENTS
need_python() {
    local installed=$tools/python/${1##*/}
    ! cmp -s "$1" "$installed" || return 0
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    step "installing $1"
    [ -x "$PORTENT_PYTHON" ] || python3 -m venv "$tools/python"
    "$PORTENT_PYTHON" -m pip install --quiet --no-compile --requirement "$1"
    cp "$1" "$installed"
}

# lay_out_package FOLDER: puts the Python package into FOLDER/python, with the library built in FOLDER.
lay_out_package() {
    rm -rf "$1/python"
    mkdir -p "$1/python/portent"
    ln -s "$PWD"/python/portent/*.* "$1/python/portent/"
    ln -s "$1/libportent_python.so" "$1/python/portent/_native.abi3.so"
}
