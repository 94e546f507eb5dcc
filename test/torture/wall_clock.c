/*
 * An LD_PRELOAD library that moves the wall clock by the microseconds in the file $WALL_CLOCK_FILE.
 *
 * libfaketime will not do: it gives the true time inside select(), and PostgreSQL 15 forks its
 * workers from a signal handler there, so some of them never see a step.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define USECS_PER_SEC 1000000

static int
true_clock_gettime(clockid_t clock, struct timespec *now)
{
	static __typeof__(&clock_gettime) real;

	if (real == NULL)
		real = (__typeof__(real)) dlsym(RTLD_NEXT, "clock_gettime");
	return real(clock, now);
}

/* This must be safe in a signal handler. */
static int64_t
stepped_usecs(void)
{
	const char *path = getenv("WALL_CLOCK_FILE");
	int old_errno = errno;
	int fd = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	int64_t offset = 0;
	struct timespec now;

	if (fd >= 0 && (read(fd, &offset, sizeof(offset)) != sizeof(offset) || close(fd) != 0))
		abort();
	true_clock_gettime(CLOCK_REALTIME, &now);
	errno = old_errno;
	return now.tv_sec * USECS_PER_SEC + now.tv_nsec / 1000 + offset;
}

int
clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int64_t usecs;

	if (clock_id != CLOCK_REALTIME)
		return true_clock_gettime(clock_id, tp);
	usecs = stepped_usecs();
	*tp = (struct timespec){usecs / USECS_PER_SEC, usecs % USECS_PER_SEC * 1000};
	return 0;
}

int
gettimeofday(struct timeval *tv, void *tz)
{
	int64_t usecs = stepped_usecs();

	*tv = (struct timeval){usecs / USECS_PER_SEC, usecs % USECS_PER_SEC};
	return 0;
}

time_t
time(time_t *timer)
{
	time_t seconds = stepped_usecs() / USECS_PER_SEC;

	if (timer != NULL)
		*timer = seconds;
	return seconds;
}
