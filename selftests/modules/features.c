// SPDX-License-Identifier: GPL-2.0
/*
 * Two more devices, for the rest of the API. These are their commands:
 *
 *	rich			register rich0, with gauges, labels and children
 *	level N | sampled N	set its gauges
 *	lack			make its field "optional" absent
 *	create ID | remove ID	a child called /childID
 *	work ID N		N events on that child, each taking 1,000 ns
 *	row copied ID		fail unless this CPU counts on a copy for that child
 *	row shared ID N		fail unless its shared row has N events, and there is no copy
 *	row inflate ID		put 2^32 events of 1,000 ns into a bucket of this CPU's copy
 *	row brim ID		put 2^31 - 1 into that bucket of the shared row, which fills it
 *	row drained ID		fail unless the worker has emptied that bucket
 *	spill			fill a shared bucket to the point where it must be emptied
 *	spilt			fail unless the worker has emptied that bucket
 *	bare			register bare0, which has neither queues nor histograms
 *	batched N		add N in a batch to bare0, or else to rich0, or fail
 */

#include "core/child.h"
#include "test.h"

#define RICH_ROWS(X)								\
	X(DEVICE, COUNTER, sent_bytes, BYTES, "Sent", 0,			\
	  IOTALLY_LABEL(traffic_bytes, direction, out, "Traffic"))		\
	X(DEVICE, COUNTER, received_bytes, BYTES, "Received", 0,		\
	  IOTALLY_LABEL(traffic_bytes, direction, in, "Traffic"))		\
	X(DEVICE, COUNTER, optional, COUNT, "Not on every device")		\
	X(DEVICE, GAUGE, level, COUNT, "Set by the driver")			\
	X(DEVICE, GAUGE, sampled, COUNT, "Asked for by readers")		\
	X(DEVICE, LATENCY, reply_ns, NS, "Replies")				\
	X(QUEUE, COUNTER, kicks, COUNT, "Kicks")				\
	X(CGROUP, COUNTER, jobs, COUNT, "Jobs")					\
	X(CGROUP, LATENCY, job_ns, NS, "Their times")

#define BARE_ROWS(X)								\
	X(DEVICE, COUNTER, events, COUNT, "Events")				\
	X(QUEUE, COUNTER, kicks, COUNT, "Kicks, of which there are none")

IOTALLY_SOURCE(rich, RICH_ROWS);
IOTALLY_SOURCE(bare, BARE_ROWS);

static struct rich_stats rich;
static struct bare_stats bare;
static struct iotally_child *children[4];
static u64 sampled;

static void rich_sample(struct iotally_handle *handle, struct iotally_sample *sample)
{
	if (sample->scope == IOTALLY_SCOPE_DEVICE)
		iotally_sample_set(sample, &rich, device, sampled, sampled);
}

static const struct iotally_ops rich_ops = { .sample = rich_sample };
static const struct iotally_config rich_config = { .nr_queues = 1, .ops = &rich_ops };

static int create(unsigned int id)
{
	char name[24];

	snprintf(name, sizeof(name), "/child%u", id);
	children[id] = iotally_child_create(&rich, cgroup, id, name);
	return children[id] ? 0 : -ENOMEM;
}

static void work(struct iotally_child *child, u64 count)
{
	struct iotally_child_batch batch;

	while (count--) {
		preempt_disable();
		iotally_child_begin(&batch, &rich, child);
		iotally_child_add(&batch, &rich, cgroup, jobs, 0, 1);
		iotally_child_observe(&batch, &rich, cgroup, job_ns, 0, 1000);
		preempt_enable();
		cond_resched();
	}
}

static atomic_t *shared_bucket(void)
{
	struct iotally_scope scope = iotally_fixed_scope(rich.handle.device, IOTALLY_SCOPE_DEVICE, 0);
	size_t bucket = __iotally_bucket(__iotally_histogram(&rich, device, reply_ns, 0), 1000);

	return &iotally_shared_buckets(&scope)[bucket];
}

/* A CPU's first observation always goes to the shared bucket. */
static void spill(void)
{
	atomic_add(IOTALLY_SPILL_AT - 1, shared_bucket());
	iotally_observe(&rich, reply_ns, 1000);
}

static int inspect(const char *what, struct iotally_child *child, u64 n)
{
	size_t bucket = __iotally_latency_bucket(1000), words = __iotally_nr_words(&rich, cgroup);
	atomic_t *shared = (atomic_t *)(child->shared + words) + bucket;
	struct iotally_child_batch batch;
	bool done = true;

	preempt_disable();
	iotally_child_begin(&batch, &rich, child);
	if (!strcmp(what, "copied"))
		done = batch.copy;
	else if (!strcmp(what, "shared"))
		done = !READ_ONCE(iotally_keyed_of(child)->copies.cpus) &&
		       atomic64_read(child->shared) == n;
	else if (!strcmp(what, "inflate") && batch.copy)
		iotally_child_add(&batch, &rich, cgroup, jobs, words + bucket, BIT_ULL(32));
	else if (!strcmp(what, "brim"))
		atomic_add(S32_MAX, shared);
	else
		done = !strcmp(what, "drained") && !atomic_read(shared);
	preempt_enable();
	return done ? 0 : -EAGAIN;
}

static int batched(u64 n)
{
	struct iotally_batch batch;
	int err = -EAGAIN;

	preempt_disable();
	if (iotally_batch_begin(&batch, &bare, 0)) {
		iotally_batch_add(&batch, &bare, events, 0, n);
		iotally_batch_queue_add(&batch, &bare, kicks, n);
		err = 0;
	} else if (iotally_batch_begin(&batch, &rich, 0)) {
		iotally_batch_add(&batch, &rich, sent_bytes, 1, n);
		iotally_batch_observe(&batch, &rich, reply_ns, 0, n);
		iotally_batch_queue_add(&batch, &rich, kicks, n);
		err = 0;
	} else {
		/* As in any driver, the plain macros ask for the missing storage. */
		iotally_observe(&rich, reply_ns, 0);
		iotally_queue_add(&rich, 0, kicks, 0);
	}
	preempt_enable();
	return err;
}

int test_feature_command(const char *line)
{
	unsigned int id;
	char what[16];
	u64 n = 0;

	if (!strcmp(line, "rich"))
		return iotally_register_with(&rich, &rich_source, "rich0", &rich_config);
	if (!strcmp(line, "bare"))
		return iotally_register(&bare, &bare_source, "bare0", 0);
	if (!strcmp(line, "spilt"))
		return atomic_read(shared_bucket()) ? -EAGAIN : 0;
	if (sscanf(line, "batched %llu", &n) == 1)
		return batched(n);
	if (sscanf(line, "create %u", &id) == 1)
		return create(id % ARRAY_SIZE(children));

	if (!strcmp(line, "lack"))
		iotally_set_absent(&rich, device, optional);
	else if (sscanf(line, "level %llu", &n) == 1)
		iotally_set(&rich, level, n);
	else if (sscanf(line, "sampled %llu", &n) == 1)
		sampled = n;
	else if (!strcmp(line, "spill"))
		spill();
	else if (sscanf(line, "remove %u", &id) == 1)
		iotally_child_remove(children[id % ARRAY_SIZE(children)]);
	else if (sscanf(line, "work %u %llu", &id, &n) == 2)
		work(children[id % ARRAY_SIZE(children)], n);
	else if (sscanf(line, "row %15s %u %llu", what, &id, &n) >= 2)
		return inspect(what, children[id % ARRAY_SIZE(children)], n);
	else
		return -ENOTTY;
	return 0;
}

void test_features_exit(void)
{
	iotally_unregister(&rich);
	iotally_unregister(&bare);
}
