# SPDX-License-Identifier: GPL-2.0
# Read the device "name" from a snapshot, for the program that follows this one.
# "raw" gets each value that it has, zeros too, and none that is absent.
# "count" gets the histograms' counts, and "queues" the sums over its queues.

function key(wanted,    i) {
	for (i = 2; i <= NF; i++)
		if (index($i, wanted "=") == 1)
			return substr($i, length(wanted) + 2)
}

$1 == "source" { source = key("id") }
$1 == "field" { fields[source, key("scope")] = fields[source, key("scope")] " " key("name") }
$1 == "device" {
	ours = index($0, " name=" name " ")
	in_queue = 0
}
!ours { next }
$1 == "device" {
	found = 1
	type = key("type")
	for (i = split(fields[key("source"), "device"], names); i; i--)
		raw[names[i]] = 0
	for (i = split(fields[key("source"), "queue"], names); i; i--)
		queues[names[i]] = 0
}
$1 == "queue" { in_queue = 1 }
$1 == "absent" { for (i = 2; i <= NF; i++) delete raw[$i] }
$1 == "raw" || $1 == "raw-buckets" {
	for (i = 2; i <= NF; i++) {
		split($i, pair, "=")
		if ($1 == "raw-buckets")
			count[$2] += pair[2]
		else if (in_queue)
			queues[pair[1]] += pair[2]
		else
			raw[pair[1]] = pair[2]
	}
}
