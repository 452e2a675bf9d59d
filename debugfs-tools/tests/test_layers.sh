#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The check of the layout, which make lint runs, on made-up trees.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# put PATH [INCLUDE...]
put() {
	local name

	mkdir -p "${1%/*}"
	for name in "${@:2}"; do
		echo "#include $name"
	done >"$1"
}

# faults_are PLACE...
faults_are() {
	local status=0

	"$TESTS/../../scripts/layers" . >out || status=$?
	same "$status $(sed 's/: .*//' out | xargs)" "$(($# > 0)) $*"
}

test_includes_point_down() {
	put driver/core/a.h
	put driver/lib/b.h '<linux/slab.h>'
	put driver/core/a.c '"a.h"' '"core/a.h"' '"lib/b.h"'
	faults_are
	put driver/lib/b.c '"lib/b.h"' '"core/a.h"' '"../core/a.h"' '<core/a.h>'
	faults_are driver/lib/b.c:{2,3,4}
}

test_rows_do_not_include_each_other() {
	put driver/lib/a.h
	put driver/sample/a.c '"lib/a.h"'
	put debugfs-tools/lib/base/a.h
	put debugfs-tools/top/a.c '"lib/base/a.h"'
	put debugfs-tools/tests/a.c '"lib/base/a.h"'
	faults_are debugfs-tools/top/a.c:1 driver/sample/a.c:1
}

test_a_folder_has_a_layer_and_at_most_15_sources() {
	mkdir -p driver/core
	touch driver/core/{1..15}.{c,h}
	faults_are
	put driver/core/16.c
	put driver/new/a.h
	faults_are driver/core driver/new
}

run_tests
