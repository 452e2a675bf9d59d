#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The exporter under Debian's promtool, Prometheus and node_exporter.
# once: the exporter reads files that are alike on every kernel
# kernels: 6.1 6.12
# shellcheck source=selftests/lib/export.sh
. "$(dirname "$0")/../lib/export.sh"
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

READS='{device="nvme0n1",operation="read"}'
# A prime, so that no percentile falls between two I/Os.
COUNT=1009

# dumped FILTER [DEVICE TIME]: what jq makes of the reads' service times in "iotally dump".
dumped() {
	jq -c ".devices[] | select(.name == \"${2:-nvme0n1}\").histograms.read_${3:-service}_ns | $1" "$TMP/dump"
}

# assert_ratio WHAT SECONDS NANOSECONDS LIMIT: neither is more than LIMIT times the other.
assert_ratio() {
	echo "# $1: $2 s in Prometheus, $3 ns in the dump"
	awk -v a="$2" -v b="$3" -v limit="$4" \
		'BEGIN { a *= 1e9; exit !(a > 0 && a <= b * limit && b <= a * limit) }' ||
		fail "$1 differs by more than a factor of $4"
}

# assert_cgroup_quantiles SUFFIX LIMIT: each cgroup did all the reads of one disk, and so
# has the percentile that the dump gives for that disk.
assert_cgroup_quantiles() {
	local pair series

	for pair in fast=nvme0n1 slow=slow; do
		series="iotally_cgroup_latency_seconds$1{cgroup=\"/${pair%=*}\"}"
		assert_ratio "p99 of /${pair%=*}" "$(query "histogram_quantile(0.99,sum by(le)($series))")" \
			"$(dumped .p99 "${pair#*=}" latency)" "$2"
	done
}

# assert_quantiles SELECTOR LIMIT
assert_quantiles() {
	local pair

	for pair in p50=0.5 p90=0.9 p99=0.99 p99_9=0.999; do
		assert_ratio "${pair%=*}" "$(query "histogram_quantile(${pair#*=},$1)")" \
			"$(dumped ".${pair%=*}")" "$2"
	done
}

# The disk comes first, so that the scan for partitions is not counted.
read_and_dump() {
	null_disk slow irqmode=2 completion_nsec=$((400 * MS)) hw_queue_depth=256
	load
	mount_cgroups
	make_cgroup fast
	make_cgroup slow
	in_cgroup slow reads slow 1
	in_cgroup fast reads nvme0n1 $COUNT
	iotally dump --json nvme0n1 slow >"$TMP/dump"
}

promtool_finds_no_fault() {
	load
	dm_disk 'a"b\c' "0 1024 linear /dev/vda 0"
	reads "$DM" 10
	writes nvme0n1 10
	iotally metrics --all --queues --cgroups --partitions >"$TMP/metrics"
	grep -q "^iotally_service_seconds_bucket{device=\"$DM\"" "$TMP/metrics"
	promtool check metrics <"$TMP/metrics"
}

# The dump gives a bucket's midpoint, and Prometheus a point within the same
# bucket: at most half a bucket, 2^(1/16), apart.
native_histograms_are_the_kernels() {
	read_and_dump
	RULES=$TOP/debugfs-tools/alerts.yml start_prometheus --enable-feature=native-histograms
	wait_for query_gives "histogram_count(iotally_service_seconds$READS)" $COUNT

	assert_eq buckets "$(query "iotally_service_seconds$READS" \
		'.[0].histogram[1].buckets | map([(.[2] | tonumber * 1e9 | round), (.[3] | tonumber)])')" \
		"$(dumped .buckets)"
	assert_ratio sum "$(query "histogram_sum(iotally_service_seconds$READS)")" \
		"$(dumped .sum)" 1.000000001
	assert_quantiles "iotally_service_seconds$READS" 1.0443
	assert_cgroup_quantiles '' 1.0443
	assert_eq "sizes" "$(query "iotally_size_bytes$READS" '.[0].histogram[1].buckets[][1:]')" \
		"[\"2048\",\"4096\",\"$COUNT\"]"

	# promtool cannot feed the rules native histograms.
	fio --name=slow --filename=/dev/slow --direct=1 --ioengine=libaio --iodepth=256 \
		--rw=randread --number_ios=256 --output=/dev/null
	wait_for query_gives 'ALERTS{alertname="IotallyTailLatencyHigh",device="slow"}' 1
	assert_eq "other alerts" "$(query 'ALERTS{device!="slow"}' length)" 0
}

# Here the bucket is a whole power of two.
a_default_prometheus_gets_classic_histograms() {
	read_and_dump
	start_prometheus
	wait_for query_gives "iotally_service_seconds_count$READS" $COUNT
	assert_quantiles "iotally_service_seconds_bucket$READS" 2
	assert_cgroup_quantiles _bucket 2
	wait_for query_gives \
		'sum(iotally_bytes_total and on(device) iotally_device_info{serial="nvme-serial"})' \
		$((COUNT * 4096))
}

# node_exporter is told to leave out partitions, and only those.
node_exporter_reads_the_textfile() {
	local before series

	load
	dm_disk volume "0 1024 linear /dev/vda 0"
	start_node_exporter --collector.diskstats \
		--collector.diskstats.device-exclude='^(.*[0-9]p|[sv]d[a-z]+)[0-9]+$' \
		--collector.textfile --collector.textfile.directory="$TMP"
	read_metrics fetch $NODE_EXPORTER/metrics
	before=${M["node_disk_reads_completed_total{device=nvme0n1}"]?}
	reads nvme0n1 40
	iotally metrics -o "$TMP/iotally.prom"
	read_metrics fetch $NODE_EXPORTER/metrics
	assert_metric node_textfile_scrape_error 0
	assert_reads nvme0n1 40
	assert_metric "iotally_service_seconds_count{device=nvme0n1,operation=read}" 40
	assert_metric "node_disk_reads_completed_total{device=nvme0n1}" $((before + 40))

	for series in node_disk_io_now iotally_device_info; do
		printf '%s\n' "${!M[@]}" | sed -n "s/^$series{device=\([^,}]*\).*/\1/p" |
			sort >"$TMP/$series"
	done
	grep -qx "$DM" "$TMP/iotally_device_info"
	diff "$TMP/node_disk_io_now" "$TMP/iotally_device_info"
}

run_cases promtool_finds_no_fault native_histograms_are_the_kernels \
	a_default_prometheus_gets_classic_histograms node_exporter_reads_the_textfile
