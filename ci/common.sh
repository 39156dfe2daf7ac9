# shellcheck shell=bash
# Sourced by the scripts in this folder: moves to the top of the checkout, and says how to install and build.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Installs those of the named Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  if ((EUID != 0)); then
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" \
    </dev/null >/dev/null
}

# What the samesink program is built from, and the named packages.
install_build_packages() {
  # Debian 12 packages a newer Boost beside its default one.
  local boost=libboost-dev
  if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
    boost=libboost1.81-dev
  fi
  install_packages ccache cmake g++ ninja-build pkg-config "$boost" libcli11-dev libcpp-httplib-dev libcsv-dev \
    libfmt-dev libhiredis-dev libkainjow-mustache-dev libpq-dev libpqxx-dev libpugixml-dev librapidcheck-dev \
    libseccomp-dev libspdlog-dev libsqlite3-dev libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev "$@"
}

# Everything that the tests build against or run, and the named packages.
install_test_packages() {
  install_build_packages libgmock-dev libgtest-dev chromium curl golang-go libfaketime postgresql python3 \
    python3-jsonschema python3-psycopg2 python3-redis python3-requests redis-server sqlite3 "$@"
  # The tests' pipelines import Debian's Python modules, which another python3 on the PATH would not see.
  export PATH=/usr/bin:$PATH
}

# The DuckDB and Delta tests need programs that Debian does not package, and skip without SAMESINK_TOOLENV.
install_lakehouse_tools() {
  local folder=$PWD/build/toolenv
  if [[ -n ${SAMESINK_TOOLENV:-} ]]; then
    return
  fi
  if [[ ! -x $folder/bin/duckdb ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "There is no micromamba, so the DuckDB, Parquet and Delta tests will be skipped." >&2
      return
    fi
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
      python=3.11 duckdb-cli deltalake pyarrow
  fi
  export SAMESINK_TOOLENV=$folder
}

# configure FOLDER [CMAKE OPTION]...
configure() {
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DSAMESINK_WERROR="${SAMESINK_WERROR:-OFF}" "${@:2}"
}

# build FOLDER [TARGET]...
build() {
  ninja -C "$1" -j "$jobs" "${@:2}"
}
