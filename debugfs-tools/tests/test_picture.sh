#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report --svg. A lone plot spans the 780 pixels from x=96, and each of two spans 560.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

# texts [CLASS]: the texts of the picture "svg", or of its groups of that class.
texts() {
	xmllint --xpath "//*${1:+[@class=\"$1\"]}/*[local-name()='text']/text()" svg | paste -sd'|'
}

# attribute XPATH NAME: its values, without repeats.
attribute() {
	xmllint --xpath "$1/@$2" svg | cut -d'"' -f2 | uniq | xargs
}

# A read hangs from second 3 to 7, and two fail in the ninth second.
test_a_stall_and_errors_are_marked_on_clock_time() {
	{
		steady 0 3
		printf '%s sda,reads=30,oldest=%s\n' 4 0.99 5 1.99 6 2.99 7 3.99
		printf '%s\n' "8 sda,reads=40" "9 sda,reads=50,errors=2" "10 sda,reads=60,errors=2"
	} | snapshots | TZ=IST-5:30 iotally report --svg - >svg
	same "$(texts stall), $(texts errors)" "stall 3.99s, 2 errors"
	same "$(attribute "//*[@class='stall']/*[1]" x) $(attribute "//*[@class='stall']/*[1]" width)" "330.00 312.00"
	same "$(attribute "//*[@class='errors']/*[1]" x)" 720.00
	same "$(texts clock)" "03:30:00|03:30:02|03:30:04|03:30:06|03:30:08|03:30:10"
}

test_a_stall_between_two_snapshots_is_marked_too() {
	printf '%s\n' "0 sda" "5 sda,reads=1,bucket=16" | snapshots | iotally report --svg - >svg
	same "$(texts stall)" "stall 3.83s"
	steady 0 5 | snapshots | iotally report --svg - >svg
	lacks "$(texts)" "stall|error"
}

test_reads_and_writes_have_a_map_each_named_for_what_it_times() {
	printf '%s\n' "0 sda" "1 sda,reads=5" "2 sda,reads=5,writes=5" >lines
	snapshots <lines | iotally report --svg - >svg
	has "$(texts)" '\|read latency\|.*\|write latency\|'
	same "$(attribute "(//*[@class='heat'])[1]/*" x) $(attribute "(//*[@class='heat'])[2]/*" x)" "96.00 486.00"
	LATENCY=service snapshots <lines | iotally report --svg - >svg
	has "$(texts)" '\|read service time\|.*\|write service time\|'
	lacks "$(texts)" latency
}

test_a_gap_is_hatched_and_a_set_clock_is_followed() {
	steady 0 4 | snapshots | record_all --keep 1d -o h
	{ steady 8 12; steady 13 16 clock=-3600; } | snapshots | record_all --keep 1d -o h
	iotally report --svg h >svg
	same "$(attribute "//*[@class='gap']" x) $(attribute "//*[@class='gap']" width)" "291.00 195.00"
	has "$(texts)" 'gap: no data\|clock set'
	has "$(texts clock)" '^22:00:00\|.*\|22:00:12\|21:00:14\|21:00:16$'
}

test_two_files_share_one_scale() {
	local heat="(//*[@class='heat'])"

	printf '%s\n' "0 sda" "1 sda,reads=100" | snapshots >fast
	printf '%s\n' "0 sda" "2 sda,reads=10,bucket=-40" | snapshots >slow
	iotally report --svg fast slow >svg
	has "$(texts)" '^fast\|1.00s from .*\|slow\|2.00s from '
	same "$(attribute "${heat}[1]/*" width) $(attribute "${heat}[2]/*" width)" "280.00 560.00"
	same "$(attribute "//*[@class='rest']" x)" 376.00
	# Each side has the same marks, from below the fast one to above the slow one.
	has "$(texts)" '(\|1ms\|2ms\|5ms\|10ms\|20ms\|read latency\|0\|100KiB\|.*400KiB\|).*\1'
	same "$(attribute "${heat}[1]/*" fill)" "$(attribute "//*[@class='legend']/*[last()]" fill)"
	same "$(attribute "${heat}[2]/*" fill)" "$(attribute "//*[@class='legend']/*[1]" fill)"
}

run_tests
