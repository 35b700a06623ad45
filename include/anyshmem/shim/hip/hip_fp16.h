#pragma once

#include <anyshmem/shim/hip/hip_runtime.h>
