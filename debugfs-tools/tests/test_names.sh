#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an output prints as a name is an operand that means the same, and no other.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/cgroup_snapshots.sh
. "$TESTS/cgroup_snapshots.sh"

id() {
	printf "$1%.0s" {1..32}
}

POD=74c13223-1111-2222-3333-444455556666
LONG=$(printf '/%0254d' {1..16})/$(printf '%014d' 0)

# Each cgroup does another number of reads.
host() {
	cat <<-EOF
	disk sda
	/system.slice/docker-$(id b2).scope reads=1
	/system.slice/docker-$(id b3).scope/init reads=2
	/machine.slice/libpod-$(id c4).scope reads=3
	/machine.slice/libpod-conmon-$(id c4).scope reads=4
	/kubepods.slice/kubepods-pod${POD//-/_}.slice/crio-$(id d5).scope reads=5
	/system.slice/my\\x2ddb.service reads=6
	/user.slice/user@1.service/app.slice/editor.scope reads=7
	/a%FF reads=8
	/a\\xff reads=9
	/a\\x5cxff reads=10
	/b%E2%80%8F reads=11
	/b%C3%A4[1] reads=12
	/system.slice/\\xc3\\xb6.service reads=13
	/system.slice/_cpu.service reads=14
	$LONG id=7 reads=15
	$LONG id=8 reads=16
	EOF
}

# selected OPERAND: the reads of each cgroup that it selects.
selected() {
	iotally top --json -f rec --cgroup "$1" | jq -r '[.cgroups[].columns."r/s"] | join(" ")'
}

test_each_name_of_top_selects_its_row() {
	local reads name

	host | cgroup_recording >rec
	iotally top --json -f rec |
		jq -r '.cgroups[] | "\(.columns."r/s") \(.path, .name, .container_id, .pod_uid | values)"' >names
	LC_ALL=C iotally top -f rec | awk 'rows { print int($2), $1 } /^Cgroup/ { rows = 1 }' >>names
	same "$(cut -d' ' -f1 names | sort -nu | xargs)" "$(seq -s' ' 16)"
	while read -r reads name; do
		same "$name: $(selected "$name")" "$name: $reads"
	done <names
	same "$(selected docker:b3b3b3b3b3b3), $(selected pod:74c13223), $(selected b2b2b2b2b2b2)" "2, 5, 1"
	same "$(selected 'docker:*'), $(selected '/system.slice/\xc3\xb6.service')" "2 1, 13"
}

test_each_cgroup_has_a_series_whose_label_selects_it() {
	local reads label

	host | cgroup_recording >rec
	host | cgroup_snapshot 1 | kernel_has_cgroups
	iotally metrics --cgroups --state state >first
	iotally metrics --cgroups --state state >second
	same "$(<second)" "$(<first)"
	sed -n 's/\\\\/\\/g; s/^iotally_cgroup_ios_total{.*"read",cgroup="\(.*\)"} \(.*\)/\2 \1/p' second >labels
	same "$(cut -d' ' -f1 labels | sort -n | xargs)" "$(seq -s' ' 16)"
	while read -r reads label; do
		same "$(selected "$label")" "$reads"
	done <labels
	has "$(<labels)" '^11 /b\\xe2\\x80\\x8f$'
	has "$(<labels)" '^6 /system.slice/my\\x2ddb.service$'
	has "$(<second)" '^iotally_cgroup_info\{cgroup="/a\\\\xff",name="/a\\\\xff"\} 1$'
}

test_a_device_and_its_model_are_escaped_once() {
	printf '%s\n' "disk a%FF" 'disk a\xff' | cgroup_snapshot 1 | kernel_has_cgroups
	mkdir -p root/sys/block/a$'\xff'/device
	echo m$'\xfe' >root/sys/block/a$'\xff'/device/model
	same "$(iotally list -j 'a\xff' | jq -r '.devices[] | .name, .model')" 'a\xff'$'\n''m\xfe'
	same "$(iotally list -j 'a\x5cxff' | jq -r '.devices[].name')" 'a\x5cxff'
	has "$(iotally metrics)" 'device="a\\\\xff",.*model="m\\\\xfe"'
}

test_a_name_that_matches_nothing_is_an_error() {
	local command

	host | cgroup_recording >rec
	host | cgroup_snapshot 1 | kernel_has_cgroups
	mkdir -p root/sys/fs/cgroup/idle.slice/idle.service
	for command in dump hist stat "stat 1ms 1" "top 1ms 1" slow "trace -o capture" \
		"dump -f rec" "hist -f rec" "report rec" "report rec rec" "top --total -f rec"; do
		# shellcheck disable=SC2086 # several words
		refused 1 "no cgroup matches 'docker:ffff'" $command --cgroup docker:ffff --cgroup my-db.service
	done
	has "$(iotally dump --cgroup idle.service)" "^No cgroup that was asked for did any I/O"
	iotally trace -f "$FIXTURES/version1.capture" --cgroup nowhere >/dev/null 2>said && return 1
	has "$(<said)" "no cgroup matches 'nowhere'"
}

run_tests
