// AnySHMEM adds nothing to <shmem.h>. Its extensions are in <rocshmem/rocshmem.hpp>.
#include <anyshmem/openshmem/shmem.h>
