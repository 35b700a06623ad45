// AnySHMEM's <shmem.h>, where older programs look for it.
#include <anyshmem/openshmem/shmem.h>
