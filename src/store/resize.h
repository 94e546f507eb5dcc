/*
 * Growing and shrinking the pool. No partition may be locked.
 */
#ifndef TENURE_RESIZE_H
#define TENURE_RESIZE_H

extern bool resize_grow(uint32 free_pages);
extern bool resize_shrink(uint32 keep_pages);

#endif
