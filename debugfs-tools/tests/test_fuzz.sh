#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of the fuzzer. "make fuzz" is the long one.
tests=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/corpus"

echo 1..1
if "$BUILD/obj/fuzz_snapshot" -seed=1 -runs=20000 -max_len=8192 -dict="$tests/fuzz_snapshot.dict" \
	-artifact_prefix="$BUILD/obj/" "$work/corpus" "$tests/fixtures" >"$work/log" 2>&1; then
	echo "ok 1 - the parser survives 20000 mutated inputs under ASan and UBSan"
else
	tail -n 60 "$work/log" | sed 's/^/# /'
	echo "not ok 1 - the fuzzer found a fault"
fi
