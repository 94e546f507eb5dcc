ARG PG_MAJOR=18

FROM postgres:${PG_MAJOR} AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    gcc libc6-dev libkrb5-dev make "postgresql-server-dev-${PG_MAJOR}"
COPY . /src
RUN make -C /src clean && make -C /src install DESTDIR=/staged

FROM postgres:${PG_MAJOR}
COPY --from=build /staged/ /
