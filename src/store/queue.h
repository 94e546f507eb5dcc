/*
 * Byte queues. Their partition must be locked, except where noted.
 */
#ifndef TENURE_QUEUE_H
#define TENURE_QUEUE_H

#include "store/pool.h"

extern uint32 queue_pages_needed(const Queue *queue, int64 bytes);
extern void queue_append(Queue *queue, const void *data, size_t len);
extern Bytes queue_read(Queue *copy);
extern void queue_discard(Queue *queue, int64 bytes);
extern void queue_trim(Queue *queue);

#endif
