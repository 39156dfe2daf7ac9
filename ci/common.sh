# shellcheck shell=bash
# Sourced by the scripts in this folder: moves to the top of the checkout, and says how to install and build.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

build_packages=(ccache cmake g++ ninja-build pkg-config libcli11-dev libcpp-httplib-dev libcsv-dev libfmt-dev
  libhiredis-dev libkainjow-mustache-dev libmariadb-dev libpq-dev libpqxx-dev libpugixml-dev librapidcheck-dev
  libseccomp-dev libspdlog-dev libsqlite3-dev libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev)
# Debian 12 packages a newer Boost beside its default one.
if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
  build_packages+=(libboost1.81-dev)
else
  build_packages+=(libboost-dev)
fi
# shellcheck disable=SC2034 # For the scripts that source this one.
test_packages=("${build_packages[@]}" libgmock-dev libgtest-dev chromium cmark-gfm curl default-jdk-headless golang-go
  libjemalloc2 mariadb-server maven postgresql python3 python3-boto3 python3-confluent-kafka python3-jsonschema
  python3-kafka python3-psycopg2 python3-pymysql python3-pytest python3-redis python3-requests python3-venv redis-server sqlite3 strace)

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

# The tests of DuckDB, Delta and Redis 8 need programs that Debian does not package, and skip without SAMESINK_TOOLENV.
install_conda_tools() {
  local folder=$PWD/build/toolenv packages=(python=3.11 duckdb-cli deltalake pyarrow 'redis-server>=8')
  if [[ -n ${SAMESINK_TOOLENV:-} ]]; then
    return
  fi
  if [[ $(cat "$folder/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "There is no micromamba, so the tests of DuckDB, Parquet, Delta and Redis 8 will be skipped." >&2
      return
    fi
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${packages[@]}"
    echo "${packages[*]}" >"$folder/installed"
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

# run_tests FOLDER [CTEST OPTION]...
# Ends by listing what was skipped. Where SAMESINK_EXPECTED_SKIPS is set, a skip fails unless its reason is a line of it.
run_tests() {
  local status=0
  rm -f "$1/tests.xml"
  PATH=/usr/bin:$PATH "$1/samesink" fetch aws delta duckdb hudi iceberg kafka snowflake
  # The tests' pipelines import Debian's Python modules, which another python3 on the PATH would not see.
  PATH=/usr/bin:$PATH ctest --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error \
    --output-junit tests.xml --test-output-size-passed 1000000 --test-output-size-failed 1000000 "${@:2}" || status=$?
  # Options such as --show-only run nothing.
  if [[ -f $1/tests.xml ]]; then
    python3 ci/skips.py "$1/tests.xml" || status=1
  fi
  return "$status"
}
