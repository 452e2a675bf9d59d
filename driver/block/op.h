/* SPDX-License-Identifier: GPL-2.0 */
/* What kind of I/O a bio or a request is. */
#ifndef IOTALLY_BLOCK_OP_H
#define IOTALLY_BLOCK_OP_H

#include <linux/blkdev.h>

#include "block/table.h"

extern const u8 iotally_op_table[1 << REQ_OP_BITS];
extern const char iotally_op_names[IOTALLY_NR_OPS][8];

static __always_inline enum iotally_op iotally_op_of(blk_opf_t opf)
{
	return iotally_op_table[(__force u32)(opf & REQ_OP_MASK)];
}

/* A flush reaches a disk as an empty write. */
static inline enum iotally_op iotally_bio_op(const struct bio *bio)
{
	if (bio->bi_opf & REQ_PREFLUSH && !bio->bi_iter.bi_size)
		return IOTALLY_FLUSH;
	return iotally_op_of(bio->bi_opf);
}

/* At block_bio_remap: was this very bio queued on one disk, and is it going to another? */
static inline bool iotally_bio_is_redirected(struct bio *bio, dev_t from)
{
	return bio_flagged(bio, BIO_TRACE_COMPLETION) && bio->bi_bdev->bd_dev != from;
}

#endif /* IOTALLY_BLOCK_OP_H */
