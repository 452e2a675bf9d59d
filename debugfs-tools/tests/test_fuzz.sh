#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of each fuzzer. "make fuzz" is the long one.
tests=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# fuzz NUMBER TARGET ARGUMENT...
fuzz() {
	mkdir "$work/$2"
	if "$BUILD/obj/fuzz_$2" -seed=1 -runs=20000 -max_len=8192 -artifact_prefix="$BUILD/obj/" \
		"$work/$2" "${@:3}" >"$work/log" 2>&1; then
		echo "ok $1 - the $2 reader survives 20000 mutated inputs under ASan and UBSan"
	else
		tail -n 60 "$work/log" | sed 's/^/# /'
		echo "not ok $1 - the fuzzer found a fault in the $2 reader"
	fi
}

echo 1..2
fuzz 1 snapshot -dict="$tests/fuzz_snapshot.dict" "$tests/fixtures"
fuzz 2 capture -seed_inputs="$tests/fixtures/version1.capture"
