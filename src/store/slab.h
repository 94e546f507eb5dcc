/*
 * Slots for entries, by size class. The partition must be locked exclusively.
 */
#ifndef TENURE_SLAB_H
#define TENURE_SLAB_H

#include "store/pool.h"

extern int slab_class_for(uint32 bytes);
extern uint32 slab_slot_bytes(int size_class);
extern bool slab_needs_page(const Partition *partition, int size_class);
extern Ref slab_push(Partition *partition, int size_class);
extern Ref slab_pop(Partition *partition, int size_class);
extern void slab_trim(Partition *partition);

#endif
