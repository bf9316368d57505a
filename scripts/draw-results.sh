#!/usr/bin/env bash
# Makes results/figures/ anew from the results files beside it.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/setup.sh"
cd "$root/results"

# draw FOLDER FORMAT ARGUMENTS...
draw() { ../scripts/plot.py -o "figures/$1" --format "$2" "${@:3}"; }

mkdir -p "$root/out"
set_aside "$root/results/figures" "$root/out/results-figures"
draw . html peers-standard.json peers-choosing.json workloads.json
draw peers png peers-standard.json --only figure=size
draw standard png standard.json --only figure=size
draw workloads png workloads.json \
  --only figure=latency-fill,capacity,fragmentation-occupancy,particles,graph
draw comparison png comparison.json
draw reclaim-stall png reclaim-stall.json --only figure=reclaim-epochs
draw callback png callback.json
for name in service-hiding service-work; do draw $name png $name.json --only figure=work; done
for name in service-splits service-app-sms; do draw $name png $name.json --only figure=splits; done
