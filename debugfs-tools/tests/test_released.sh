#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each kind of file that each release stores opens whole. selftests/vm/release-fixtures
# made fixtures/released with the release's own module and command: never regenerate them.
# shellcheck disable=SC2016 # jq expands them
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

RELEASED=$FIXTURES/released

# Each value of the JSON on standard input, with its place.
values() {
	jq -cs 'tostream | select(length == 2 and .[1] != null and .[1] != [] and .[1] != {})' | sort
}

# reads_as_it_did FILE ARGUMENT...: every value that the release showed is still there,
# and nothing is warned of. What today's command shows is left in the file "shown".
reads_as_it_did() {
	iotally "${@:2}" "$RELEASED/$1" --json >shown 2>said
	same "$(<said)" ""
	values <"$RELEASED/$1.json" >wanted
	test -s wanted
	same "$1 has lost: $(values <shown | comm -23 wanted -)" "$1 has lost: "
}

# counts PLACES: those of each that did any I/O.
counts() {
	jq -r "$1"' | [.dm_name // .name // .path,
		(.counters | .read_ios, .read_bytes, .read_errors, .write_ios, .write_bytes)] |
		select(.[1] + .[4] > 0) | join(" ")' shown | sort
}

has_the_disks() {
	same "$(counts '.devices[]')" "nvme0n1 5 348160 0 0 0
vda 2 8192 0 3 36864
vdb 1 512 1 0 0
vg-data 5 348160 0 0 0"
}

test_the_counters_of_1_0_open_whole() {
	local file

	for file in snapshot recording; do
		reads_as_it_did 1.0/$file report --queues
	done
	has_the_disks
}

test_the_counters_of_1_1_open_whole() {
	local file

	for file in snapshot recording history; do
		reads_as_it_did 1.1/$file report --queues --cgroups -p
		[[ $file == snapshot ]] || has_the_disks
		same "$(counts '.devices[] | select(.name == "vda" or .name == "dm-0") | .partitions[], .cgroups[]')" \
			"/jobs/goes 2 8192 0 0 0
/jobs/goes 5 348160 0 0 0
/jobs/stays 0 0 0 3 36864
vda1 0 0 0 3 36864"
	done
}

test_the_capture_of_1_1_opens_whole() {
	reads_as_it_did 1.1/capture trace -f
	same "$(jq -r '"\(.device) \(.op) \(.bytes) \(.error) \(.cgroup)"' shown | sort | uniq -c | squeeze)" \
		"5 dm-0 read 69632 null /jobs/goes
5 nvme0n1 read 69632 null /jobs/goes
2 vda read 4096 null /jobs/goes
3 vda write 12288 null /jobs/stays
1 vdb read 512 EIO /"
}

test_the_slow_log_of_1_1_opens_whole() {
	local file

	reads_as_it_did 1.1/slow slow -f
	for file in slow recording history; do
		same "$(iotally slow --json --errors -f "$RELEASED/1.1/$file" | jq -c '[.device, .sector, .error]')" \
			'["vdb",1000000,"EIO"]'
	done
}

# The cgroup that did these reads has gone since the state was saved.
test_the_exporters_state_of_1_1_opens_whole() {
	local series='^iotally_cgroup_ios_total\{device="vda",operation="read",cgroup="/jobs"\} 2$'

	kernel_has "$RELEASED/1.1/after_state"
	cp "$RELEASED/1.1/state" state
	has "$(iotally metrics --cgroup-depth 1 --state state 2>said)" "$series"
	same "$(<said)" ""
	lacks "$(iotally metrics --cgroup-depth 1 --state fresh)" "$series"
}

run_tests
