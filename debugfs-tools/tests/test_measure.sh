#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stat, hist and report, on a recording whose figures can be worked out by hand.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

ROUND=$FIXTURES/round.recording

# In its first 2 s, sda does 2048 reads of 4 KiB, each with 0.5 ms of wait and
# 1 ms of service, and 100 writes of 1 MiB in 928 ms. It is busy for 1.5 s.
test_stat_computes_its_columns() {
	same "$(iotally stat -f "$ROUND" sda | squeeze | sed -n 1,2p)" \
		"Device r/s w/s rMB/s wMB/s p50 p99 max aqu-sz %util errs oldest
sda 1024 50.00 4.00 50.00 1.02ms 7.48ms 239ms 2.00 75.00 3 30.0ms"
	same "$(iotally stat -f "$ROUND" -o r_await,w_await,rareq-sz,rkB/s,tps,d/s --json |
		jq -cs '.[0].devices[0].columns')" \
		'{"r_await":1.5,"w_await":9.28,"rareq-sz":4,"rkB/s":4096,"tps":1074,"d/s":null}'
}

test_stat_has_no_spike_when_devices_and_the_module_come_and_go() {
	same "$(iotally stat -f "$ROUND" --json | jq -c '[.devices[] | .name, .columns["r/s"]]')" \
		'["sda",1024,"sdb",5]
["sda",0]
["sda",26]'
	same "$(iotally stat -f "$ROUND" -z --json | jq '.devices | length' | xargs)" "2 0 1"
}

test_stat_and_hist_fit_80_columns() {
	sed -E 's/name=sda/name=a_name_of_thirty_one_characters/; s/=(2548|3|104857600)\b/=\1000000/g' \
		"$ROUND" >big
	same "$(iotally stat -f big | wc -L)" 80
	(($(iotally hist -f big | wc -L) <= 80))
}

test_stat_keeps_its_columns_in_place() {
	same "$(iotally stat -f "$ROUND" | grep ^Device | uniq -c | awk '{ print $1 }')" 3
}

test_hist_puts_reads_beside_writes() {
	local chart

	chart=$(LC_ALL=C iotally hist --service -f "$ROUND" sda | squeeze)
	has "$chart" '^sda: service time, over 6.00s$'
	has "$chart" '^above up to read write$'
	has "$chart" '^977us 1.38ms 2100 #{20} 0$'
	has "$chart" '^5.52ms 7.81ms 0 99 #{20}$'
	has "$chart" '^177ms 250ms 0 1 #$'
	LC_ALL=C lacks "$(LC_ALL=C iotally hist -f "$ROUND")" '[^ -~]'
	has "$(iotally hist --size -f "$ROUND" | squeeze)" '^2KiB 4KiB 2048 (█){40}$'
}

test_report_sums_across_resets_and_reloads() {
	same "$(iotally report --json "$ROUND" |
		jq -c '[.elapsed_ns, (.devices[] | .name, .counters.read_ios)]')" \
		'[6000000000,"sda",2100,"sdb",10]'
	has "$(iotally report -d sdb "$ROUND" | squeeze)" '^sdb read 10 40KiB 0 5 20KiB 2.00s$'
}

test_report_compares_two_files() {
	local table

	snapshot_of "$ROUND" 1 >before
	snapshot_of "$ROUND" 4 | sed 's/-79=52/-71=52/; s/name=sda/name=sdc/' >after
	table=$(iotally report before after | squeeze)
	has "$table" '^sda -> sdc$'
	has "$table" '^read_ios 500 52 -89.6%$'
	has "$table" '^read_ios.per_second 55.6 52 -6.4%$'
	has "$table" '^read_service_ns.p99 1.02ms 2.04ms \+100.0%$'
	same "$(iotally report --json before "$ROUND" | jq -c '.devices[] |
		[.before.name, .after.name, .figures.read_ios.change_percent, .figures.write_ios.after]')" \
		'["sda","sda",320,100]
[null,"sdb",null,null]'
}

# count FILE CLASS ELEMENT
count() {
	xmllint --xpath "count(//*[@class='$2']/*[local-name()='$3'])" "$1"
}

test_report_draws_a_cell_for_each_bucket_and_interval() {
	local text

	iotally report --svg -d sda -o round.svg "$ROUND"
	same "$(count round.svg heat rect) $(count round.svg flow path)" "4 4"
	text=$(xmllint --xpath 'string(/)' round.svg)
	has "$text" '^6.00s from 2023-11-14 22:13:30 \+0000$'
	for label in 'read service time' 1ms 100ms 22:13:33 '3 errors' 'bytes per second' 40MiB; do
		has "$text" "^$label$"
	done
	snapshot_of "$ROUND" 1 | iotally report --svg - >one.svg
	same "$(count one.svg heat rect)" 1
}

test_report_never_replaces_its_input() {
	cp "$ROUND" copy
	refused 2 "would replace the input" report --svg -o ./copy copy
	refused 1 "cannot open none" report --force -o copy none
	cmp "$ROUND" copy
}

test_a_cut_recording_reads_with_a_warning() {
	head -c -30 "$ROUND" >short
	same "$(iotally report --json short 2>warning | jq '.devices[0].counters.read_ios')" 2048
	has "$(<warning)" "^iotally: short:$(grep -n load=b short | cut -d: -f1): .*cut short: using the 3 "
}

test_a_damaged_recording_names_the_line() {
	sed '40s/kind=/kind /' "$ROUND" >damaged
	refused 1 "damaged:40: 'kind' is not KEY=VALUE" report damaged
	cat <(snapshot_of "$ROUND" 2) <(snapshot_of "$ROUND" 1) >swapped
	refused 1 "swapped:$(($(snapshot_of "$ROUND" 2 | wc -l) + 1)): .* in order" report swapped
	tr '\n' '\r' <"$ROUND" >mac
	refused 1 "mac has lines that end in CR alone" report mac
}

# A recording of N intervals, with a read in each.
long_recording() {
	snapshot_of "$ROUND" 1 | awk -v n="$1" '
		/^(source|field)/ { fields = fields $0 "\n" }
		END {
			for (i = 1; i <= n + 1; i++) {
				t = "time_ns=" i "000000000"
				print "iotally-snapshot version=1 load=a", t, "real" t
				print fields "device id=1 name=sda source=1 enabled=1", t,
					"created_ns=0 resets=0 reset_ns=0"
				print "raw read_ios=" i "\nraw-buckets read_service_ns -79=" i
				print "end devices=1"
			}
		}'
}

# Reading all 20 MB, or keeping 100 bytes of each snapshot, would pass the limit.
test_memory_stays_flat() {
	local small large

	long_recording 1500 | /usr/bin/time -f %M -o small iotally report --svg - >/dev/null
	long_recording 15000 | /usr/bin/time -f %M -o large iotally report --svg - >long.svg
	small=$(<small) large=$(<large)
	((large < small + 1024))
	# 15000 intervals go into columns of 64.
	same "$(count long.svg heat rect)" 235
}

run_tests
