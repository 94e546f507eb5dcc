/*
 * Private memory in place of the store's pool, and what the property tests share.
 */
#ifndef PROPERTY_ARENA_H
#define PROPERTY_ARENA_H

#include "fmgr.h"

#include "store/layout.h"

#define MAX_ITEMS 20000

#define EXPECT(condition) ((condition) ? (void) 0 : expectation_failed(#condition, __func__))

extern int pages_in_use;

extern void expectation_failed(const char *condition, const char *where) __attribute__((noreturn));
extern void arena_start(int seed);
extern int64 random_below(int64 limit);

/* An item is a number below MAX_ITEMS that stands for one entry, wherever that is now. */
extern Ref item_create(int item, uint32 key);
extern Ref item_ref(int item);
extern int item_of(Entry *entry);
extern Entry *item_move(int item);
extern void poison_entry(Entry *entry);

#endif
