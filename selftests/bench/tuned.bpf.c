// SPDX-License-Identifier: GPL-2.0
/*
 * The peer that iotally's cost is held against: one program at completion,
 * one look-up in a per-CPU array, and the kernel's own timestamps. With FULL it
 * keeps bytes, errors and three histograms; without, one histogram. CGROUPS is
 * FULL with a histogram of latency for each cgroup, in a per-CPU hash.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#ifdef CGROUPS
#define FULL
#endif

#define MAX_QUEUES	64
#define MAX_PAIRS	4096
#define NR_OPS		4
#define NR_BUCKETS	32
#define STAMP_BITS	51

struct request_queue {
	int id;
} __attribute__((preserve_access_index));

struct cgroup_subsys_state {
	int id;
} __attribute__((preserve_access_index));

struct blkcg {
	struct cgroup_subsys_state css;
} __attribute__((preserve_access_index));

struct blkcg_gq {
	struct blkcg *blkcg;
} __attribute__((preserve_access_index));

struct bio_issue {
	__u64 value;
} __attribute__((preserve_access_index));

struct bio {
	struct blkcg_gq *bi_blkg;
	struct bio_issue bi_issue;
} __attribute__((preserve_access_index));

struct request {
	struct request_queue *q;
	struct bio *bio;
	unsigned int cmd_flags;
	__u64 start_time_ns;
	__u64 io_start_time_ns;
} __attribute__((preserve_access_index));

struct tally {
	__u64 service[NR_BUCKETS];
#ifdef FULL
	__u64 wait[NR_BUCKETS];
	__u64 size[NR_BUCKETS];
	__u64 bytes;
	__u64 errors;
#endif
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, MAX_QUEUES * NR_OPS);
	__type(key, __u32);
	__type(value, struct tally);
} tallies SEC(".maps");

struct latencies {
	__u64 buckets[NR_BUCKETS];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(max_entries, MAX_PAIRS);
	__type(key, __u32);
	__type(value, struct latencies);
} cgroups SEC(".maps");

/* BPF has no instruction for this. A search that branches runs the fewest. */
static __always_inline __u64 log2_of(__u64 value)
{
	__u64 log = 0;
	int step;

#pragma unroll
	for (step = NR_BUCKETS / 2; step; step /= 2) {
		if (value >> step) {
			value >>= step;
			log += step;
		}
	}
	return log % NR_BUCKETS;
}

#ifdef CGROUPS
static __always_inline void count_on_cgroup(struct bio *bio, __u32 key, __u64 now)
{
	static const struct latencies none;
	struct latencies *latencies;

	key += bio->bi_blkg->blkcg->css.id * MAX_QUEUES * NR_OPS;
	latencies = bpf_map_lookup_elem(&cgroups, &key);
	if (!latencies) {
		bpf_map_update_elem(&cgroups, &key, &none, BPF_NOEXIST);
		latencies = bpf_map_lookup_elem(&cgroups, &key);
	}
	if (latencies)
		latencies->buckets[log2_of((now - bio->bi_issue.value) % (1ULL << STAMP_BITS))]++;
}
#endif

SEC("tp_btf/block_rq_complete")
int BPF_PROG(complete, struct request *rq, __u8 status, unsigned int bytes)
{
	__u32 op = rq->cmd_flags & 0xff, key = rq->q->id * NR_OPS + op;
	struct tally *tally;
	__u64 now;

	if (op >= NR_OPS)
		return 0;
	tally = bpf_map_lookup_elem(&tallies, &key);
	if (!tally)
		return 0;
	now = bpf_ktime_get_ns();
	tally->service[log2_of(now - rq->io_start_time_ns)]++;
#ifdef FULL
	tally->wait[log2_of(rq->io_start_time_ns - rq->start_time_ns)]++;
	tally->size[log2_of(bytes)]++;
	tally->bytes += bytes;
	if (status)
		tally->errors++;
#endif
#ifdef CGROUPS
	count_on_cgroup(rq->bio, key, now);
#endif
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
