#!/usr/bin/env bash
# Install heatuq into a fresh environment outside the checkout, and run the main job there.
#   tools/check_install.sh python3.13 dist/heatuq-*.whl
#   tools/check_install.sh python3.11 "git+file://$PWD"
set -euo pipefail
example=$(cd "$(dirname "$0")/.." && pwd)/examples/pwr-hot-channel.toml
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

home="$scratch/déjà vu"  # Dakota's command line must survive such a path
"$1" -m venv "$home/env"
"$home/env/bin/pip" install -q "$2"
cd "$home"
export HEATUQ_DATA=$scratch/none
env/bin/python -c "import importlib.util; assert not importlib.util.find_spec('torch')"
env/bin/heatuq run "$example" --out results
env/bin/heatuq export spill-fixed --out fortran
test -s results/report.html
