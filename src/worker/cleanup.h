/*
 * The worker's share of reclaiming memory.
 */
#ifndef TENURE_CLEANUP_H
#define TENURE_CLEANUP_H

#include "tenure.h"

extern Moment cleanup_some(void);
extern void cleanup_expired_leases(void);
extern void cleanup_return_memory(bool everything);

#endif
