/*
 * A partition's deadlines. The partition must be locked, exclusively for changes.
 */
#ifndef TENURE_WHEEL_H
#define TENURE_WHEEL_H

#include "store/layout.h"

extern void wheel_file(Wheel *wheel, Ref ref, Moment when);
extern Ref wheel_unfile(Wheel *wheel, Entry *entry);
extern void wheel_repoint(Wheel *wheel, Entry *entry, Ref to);
extern Entry *wheel_due(Wheel *wheel, Moment now);
extern Moment wheel_next_visit(const Wheel *wheel);

#endif
