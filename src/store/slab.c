/*
 * Each class is a stack of slots. Only the last slot can be freed, so the caller fills a hole with
 * the last entry. A few long-lived entries therefore never pin many pages.
 */
#include "postgres.h"

#include "store/slab.h"

typedef struct SlabPage
{
	pg_attribute_aligned(8) PageId below;
} SlabPage;

#define SLAB_PAGE_DATA ((uint32) (PAGE_BYTES - sizeof(SlabPage)))

/* Small classes are 8 bytes apart. Each large one divides a page evenly. */
#define SMALLEST_SLOT 32
#define LARGEST_SMALL_SLOT 256
#define SMALL_CLASSES ((LARGEST_SMALL_SLOT - SMALLEST_SLOT) / 8 + 1)
#define NTH(n) (SLAB_PAGE_DATA / (n) / 8 * 8)

static const uint32 large_slots[SLAB_CLASSES - SMALL_CLASSES] = {
	NTH(28), NTH(25), NTH(22), NTH(19), NTH(17), NTH(15), NTH(13), NTH(11), NTH(10),
	NTH(9),	 NTH(8),  NTH(7),  NTH(6),	NTH(5),	 NTH(4),  NTH(3),  NTH(2),	NTH(1)};

int
slab_class_for(uint32 bytes)
{
	int large = 0;

	if (bytes <= LARGEST_SMALL_SLOT)
		return (int) (Max(bytes, SMALLEST_SLOT) - SMALLEST_SLOT + 7) / 8;
	Assert(bytes <= SLAB_PAGE_DATA);
	while (large_slots[large] < bytes)
		large++;
	return SMALL_CLASSES + large;
}

uint32
slab_slot_bytes(int size_class)
{
	return size_class < SMALL_CLASSES ? SMALLEST_SLOT + size_class * 8
									  : large_slots[size_class - SMALL_CLASSES];
}

static Ref
slot_ref(const Slab *slab, int size_class)
{
	return slab->top * REFS_PER_PAGE +
		   (uint32) (sizeof(SlabPage) + (size_t) slab->used * slab_slot_bytes(size_class)) / 8;
}

bool
slab_needs_page(const Partition *partition, int size_class)
{
	const Slab *slab = &partition->slabs[size_class];

	return slab->top == 0 || (slab->used + 1) * slab_slot_bytes(size_class) > SLAB_PAGE_DATA;
}

/* Add a slot, for which a page is reserved if one is needed. */
Ref
slab_push(Partition *partition, int size_class)
{
	Slab *slab = &partition->slabs[size_class];
	Ref slot;

	if (slab_needs_page(partition, size_class))
	{
		PageId page = pool_take();

		((SlabPage *) page_address(page))->below = slab->top;
		*slab = (Slab){page, 0};
	}
	slot = slot_ref(slab, size_class);
	slab->used++;
	return slot;
}

static void
drop_empty_top(Slab *slab, int size_class)
{
	PageId page = slab->top;

	if (page == 0 || slab->used > 0)
		return;
	slab->top = ((SlabPage *) page_address(page))->below;
	slab->used = slab->top != 0 ? SLAB_PAGE_DATA / slab_slot_bytes(size_class) : 0;
	pool_give(page);
}

/* Free the last slot and return it. Its page stays, so its contents are intact for now. */
Ref
slab_pop(Partition *partition, int size_class)
{
	Slab *slab = &partition->slabs[size_class];

	drop_empty_top(slab, size_class);
	slab->used--;
	return slot_ref(slab, size_class);
}

/* Free the pages that hold nothing. */
void
slab_trim(Partition *partition)
{
	for (int size_class = 0; size_class < SLAB_CLASSES; size_class++)
		drop_empty_top(&partition->slabs[size_class], size_class);
}
