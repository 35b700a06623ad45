#!/usr/bin/env bash
# For `anyshmem run`: runs a PE as if each two had a machine to themselves.
export ROCSHMEM_BOOTSTRAP_HOSTID=pair$((ROCSHMEM_RUN_PE / 2)) TEST_PES_PER_MACHINE=2
exec "$@"
