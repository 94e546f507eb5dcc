/*
 * Keeping the journal in proportion to what is live.
 */
#ifndef TENURE_COMPACT_H
#define TENURE_COMPACT_H

extern void compact_soon(void);
extern bool compact_some(int64 committed_bytes);

#endif
