/*
 * An LD_PRELOAD library that makes part of the file system seem full to one server.
 *
 * While $NO_SPACE_LINK is a symbolic link, no file can grow whose path starts with its target.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

/* Tell whether a file may not reach a size, and set errno if so. */
static bool
is_refused(int fd, off_t size)
{
	const char *link = getenv("NO_SPACE_LINK");
	int old_errno = errno;
	char prefix[PATH_MAX];
	char path[PATH_MAX];
	char fd_link[32];
	struct stat file;
	ssize_t len = link != NULL ? readlink(link, prefix, sizeof(prefix)) : -1;
	bool refused;

	snprintf(fd_link, sizeof(fd_link), "/proc/self/fd/%d", fd);
	refused = len > 0 && readlink(fd_link, path, sizeof(path)) >= len &&
			  memcmp(path, prefix, len) == 0 && fstat(fd, &file) == 0 && size > file.st_size;
	errno = refused ? ENOSPC : old_errno;
	return refused;
}

/* The file may be sparse and long enough already, so any allocation counts as growth. */
int
posix_fallocate(int fd, off_t offset, off_t len)
{
	return is_refused(fd, LONG_MAX) ? ENOSPC : REAL(posix_fallocate)(fd, offset, len);
}

ssize_t
pwrite(int fd, const void *buf, size_t n, off_t offset)
{
	return is_refused(fd, offset + (off_t) n) ? -1 : REAL(pwrite)(fd, buf, n, offset);
}

ssize_t
pwritev(int fd, const struct iovec *iovec, int count, off_t offset)
{
	return is_refused(fd, offset + 1) ? -1 : REAL(pwritev)(fd, iovec, count, offset);
}
