/*
 * Bytes stay in place until they are discarded, so the worker reads them with no lock, and loses
 * none if it dies before they are committed.
 */
#include "postgres.h"

#include "store/queue.h"

#define QUEUE_PAGE_DATA ((uint32) (PAGE_BYTES - sizeof(PageId)))

typedef struct QueuePage
{
	PageId next;
	char data[QUEUE_PAGE_DATA];
} QueuePage;

uint32
queue_pages_needed(const Queue *queue, int64 bytes)
{
	int64 room = queue->tail != 0 ? QUEUE_PAGE_DATA - queue->tail_offset : 0;

	return bytes <= room ? 0 : (bytes - room + QUEUE_PAGE_DATA - 1) / QUEUE_PAGE_DATA;
}

static void
extend(Queue *queue)
{
	PageId page = pool_take();

	if (queue->tail != 0)
		((QueuePage *) page_address(queue->tail))->next = page;
	else
		queue->head = page;
	queue->tail = page;
	queue->tail_offset = 0;
}

/* Append bytes, for which the pages are reserved. */
void
queue_append(Queue *queue, const void *data, size_t len)
{
	queue->bytes += (int64) len;
	while (len > 0)
	{
		size_t part;

		if (queue->tail == 0 || queue->tail_offset == QUEUE_PAGE_DATA)
			extend(queue);
		part = Min(len, QUEUE_PAGE_DATA - queue->tail_offset);
		memcpy(((QueuePage *) page_address(queue->tail))->data + queue->tail_offset, data, part);
		queue->tail_offset += part;
		data = (const char *) data + part;
		len -= part;
	}
}

static Bytes
consume(Queue *queue, int64 most)
{
	QueuePage *page = page_address(queue->head);
	Bytes piece;

	if (queue->head_offset == QUEUE_PAGE_DATA)
	{
		queue->head = page->next;
		queue->head_offset = 0;
		page = page_address(queue->head);
	}
	piece.data = page->data + queue->head_offset;
	piece.len = (int) Min(most, QUEUE_PAGE_DATA - queue->head_offset);
	queue->head_offset += piece.len;
	queue->bytes -= piece.len;
	return piece;
}

/* Return the next piece from a private copy of a queue that is not empty. Needs no lock. */
Bytes
queue_read(Queue *copy)
{
	return consume(copy, copy->bytes);
}

void
queue_discard(Queue *queue, int64 bytes)
{
	while (bytes > 0)
	{
		PageId before = queue->head;

		bytes -= consume(queue, bytes).len;
		if (queue->head != before)
			pool_give(before);
	}
	if (queue->bytes == 0)
		queue->head_offset = queue->tail_offset = 0;
}

/* Free the page that an empty queue keeps. */
void
queue_trim(Queue *queue)
{
	if (queue->bytes == 0 && queue->head != 0)
	{
		pool_give(queue->head);
		*queue = (Queue){0};
	}
}
