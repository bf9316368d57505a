# shellcheck shell=bash
# Functions that get what is missing and build, for the scripts beside this one. They use the
# network only when something is missing, and print to standard error alone.

root=$(cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.." && pwd)
venv=$root/.venv
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Apart from the driver's own 1 and 2.
readonly script_failed=3

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit "$script_failed"
}

have() { command -v "$1" >/dev/null; }

# Installs those of the given Debian packages that are missing, if the user may. Never fails:
# what needs a package either has another source or says what it lacks.
install_packages() {
  have apt-get && have dpkg-query || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    have sudo && sudo -n true 2>/dev/null || return 0
    as_root=(sudo -n)
  fi
  say "installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q)
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    say "could not install ${missing[*]}; going on without"
}

ensure_venv() {
  [[ -x $venv/bin/pip && -x $venv/bin/python ]] && return
  local python=${PYTHON:-python3}
  have "$python" || install_packages python3
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    die "needs Python 3.10 or later; name one with PYTHON=/path/to/python"
  "$python" -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  "$python" -m venv "$venv" >&2 || die "cannot make $venv; if it is an old one, remove it"
}

# Takes what `pip install` takes.
ensure_python_packages() {
  ensure_venv
  local pip=("$venv/bin/python" -m pip install --quiet --disable-pip-version-check)
  "${pip[@]}" --no-index "$@" &>/dev/null && return
  say "installing Python packages in $venv"
  "${pip[@]}" "$@" >&2 ||
    die "pip install $* failed; with no network here, run this first where there is one"
}

cmake_is_recent() {
  have cmake && [[ $(cmake --version) =~ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 325))
}

ensure_toolchain() {
  local compiler=${CXX:-c++}
  local packages=(libcli11-dev nlohmann-json3-dev libfmt-dev libboost-context-dev libgtest-dev
    libgmock-dev zlib1g-dev)
  have "${compiler%% *}" || packages+=(g++)
  have cmake || [[ -x $venv/bin/cmake ]] || packages+=(cmake)
  have make || packages+=(make)
  have git || packages+=(git)
  install_packages "${packages[@]}"

  have "${compiler%% *}" || die "needs a C++20 compiler; name one with CXX=/path/to/g++"
  if ! cmake_is_recent; then
    ensure_python_packages 'cmake>=3.25'
    PATH=$venv/bin:$PATH
  fi
}

# configure PRESET [CMAKE OPTIONS]
configure() {
  cmake -S "$root" -DCMAKE_TARGET_MESSAGES=OFF --preset "$@" >&2 ||
    die "CMake could not configure; see docs/building.md"
}

# build FOLDER [CMAKE OPTIONS]
build() {
  cmake --build "$root/$1" --parallel "$jobs" "${@:2}" >&2 || die "the build failed"
}

# run_ctest FOLDER
run_ctest() {
  ctest --test-dir "$root/$1" --parallel "$jobs" --output-on-failure --no-tests=error
}
