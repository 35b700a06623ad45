// AnySHMEM's <shmemx.h>, where older programs look for it.
#include <anyshmem/openshmem/shmemx.h>
