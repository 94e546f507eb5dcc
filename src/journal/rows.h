/*
 * The journal's table. Only the worker calls these.
 */
#ifndef TENURE_ROWS_H
#define TENURE_ROWS_H

#include "journal/record.h"

typedef void (*RecordReader)(const Record *record, const RowHeader *row);

extern void rows_begin_transaction(void);
extern void rows_commit_transaction(void);
extern bool rows_try_begin_transaction(void);
extern void rows_await_restore(void);

extern bool rows_find_end(RowHeader *last);
extern void rows_replay(int64 first_row, RecordReader read);
extern void rows_raise_damage(const char *problem) __attribute__((noreturn));

extern int64 rows_next_id(void);
extern void rows_open(const RowHeader *header);
extern void rows_write(const void *data, size_t len);
extern int64 rows_close(void);

extern bool rows_have_garbage(int64 first_row);
extern void rows_delete_garbage(int64 first_row, bool idle);

#endif
