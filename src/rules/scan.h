/*
 * Visiting every entry of some kinds, a slice at a time.
 *
 * A key that is there throughout is met once. Only a visitor that removes an entry or returns
 * something other than STEP_DONE meets the other entries of that bucket again.
 */
#ifndef TENURE_SCAN_H
#define TENURE_SCAN_H

#include "rules/step.h"

typedef struct Scan Scan;
typedef Step (*Visitor)(Call *call, Scan *scan, Partition *partition, Entry *entry);

struct Scan
{
	uint32 kinds; /* a bit for each */
	LWLockMode mode;
	Visitor visit;
	void *state;
	int partition;
	uint64 position;
	int work; /* in this slice */
};

#define ALL_KINDS ((1 << KINDS) - 1)

extern Step scan_slice(Call *call, Scan *scan);

static inline bool
scan_is_done(const Scan *scan)
{
	return scan->partition == PARTITIONS;
}

/* Count copied bytes against the slice. */
static inline void
scan_charge(Scan *scan, int64 bytes)
{
	scan->work += (int) (bytes / 1024);
}

#endif
