// The whole interface. docs/interface.md leads to the calls, and docs/ordering.md what they
// promise.
#pragma once

#include <rocshmem/rocshmem_AMO.hpp>
#include <rocshmem/rocshmem_BULK.hpp>
#include <rocshmem/rocshmem_COLL.hpp>
#include <rocshmem/rocshmem_CTX.hpp>
#include <rocshmem/rocshmem_LOCK.hpp>
#include <rocshmem/rocshmem_MEM.hpp>
#include <rocshmem/rocshmem_P2P_SYNC.hpp>
#include <rocshmem/rocshmem_RMA.hpp>
#include <rocshmem/rocshmem_RMA_X.hpp>
#include <rocshmem/rocshmem_SETUP.hpp>
#include <rocshmem/rocshmem_SIG_OP.hpp>
#include <rocshmem/rocshmem_STREAM.hpp>
#include <rocshmem/rocshmem_TEAM.hpp>
#include <rocshmem/rocshmem_TILE.hpp>
#include <rocshmem/rocshmem_common.hpp>
