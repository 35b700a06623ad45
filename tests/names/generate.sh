#!/usr/bin/env bash
# Writes a program that takes the address of every function of rocSHMEM's, and of those added from
# OpenSHMEM, at its exact type. The lists are spelt out again here, apart from the library's macros.
# Usage: generate.sh OUTPUT
set -euo pipefail
exec >"$1"

declare -A c_type=([schar]='signed char' [uchar]='unsigned char' [ushort]='unsigned short' [uint]=unsigned
  [ulong]='unsigned long' [longlong]='long long' [ulonglong]='unsigned long long' [size]=size_t
  [ptrdiff]=ptrdiff_t [half]=__half [bfloat16]=__hip_bfloat16)
for name in {,u}int{8,16,32,64}; do c_type[$name]=${name}_t; done

bitwise=(uint ulong ulonglong {,u}int{32,64})
standard=("${bitwise[@]}" int long longlong size ptrdiff)
extended=("${standard[@]}" float double)
waited=("${extended[@]}" {,s,u}char {,u}short {,u}int{8,16})
rma=("${waited[@]}" half bfloat16)

host='' kernel=''

# name WHERE RESULT PARAMETERS NAME... WHERE is H, D or HD, and T stands for the type of `for_types`.
name() {
  local function line
  for function in "${@:4}"; do
    line="  NAME(rocshmem_$function, ${2//T/${type:-}}, ${3//T/${type:-}});"$'\n'
    [[ $1 != H* ]] || host+=$line
    [[ $1 != *D ]] || kernel+=$line
  done
}
on_ctx() {
  local names=("${@:4}")
  name "$1" "$2" "rocshmem_ctx_t${3:+, $3}" "${names[@]/#/ctx_}"
}
both() {
  name "$@"
  on_ctx "$@"
}
# for_types FUNCTION TYPE_NAME...
for_types() {
  local tn type
  for tn in "${@:2}"; do
    type=${c_type[$tn]:-$tn}
    "$1" "$tn"
  done
}

team=rocshmem_team_t
buffers='T*, const T*'

# These two take what goes before a name and after it.
blocks() {
  both HD void "$buffers, size_t, int" "$1"{put,get}"$2"{,_nbi}
  both D void "$buffers, size_t, int" "$1"{put,get}"$2"{,_nbi}_{wave,wg}
  both D void "$buffers, size_t, uint64_t*, uint64_t, int, int" "$1put$2"_signal{,_nbi}{,_wave,_wg}
}
copying() {
  local form where result scope
  for form in H:void: D:void:_wg D:int:_wave; do
    IFS=: read -r where result scope <<<"$form"
    on_ctx "$where" "$result" "$team, $buffers, int, int" "$1broadcast$2$scope"
    on_ctx "$where" "$result" "$team, $buffers, int" "$1"{fcollect,collect,alltoall}"$2$scope"
    on_ctx "$where" "$result" "$team, $buffers, ptrdiff_t, ptrdiff_t, int" "$1alltoalls$2$scope"
  done
}
typed_rma() {
  blocks "$1_" ''
  copying "$1_" ''
  both HD void "$buffers, ptrdiff_t, ptrdiff_t, size_t, int" "$1"_i{put,get}
  name D void "$team, $buffers, int" "$1_alltoall_wg"
  name D void "$team, T*, const size_t*, const size_t*, T*, const size_t*, const size_t*" "$1_alltoallv_wg"
  on_ctx H void "$buffers, int, int, int, int, int, long*" "$1_broadcast"
}
values() {
  both HD void 'T*, T, int' "$1_p"
  both HD T 'const T*, int' "$1_g"
}
waits() {
  local form verb result suffix wanted
  name HD int 'T*, int, T, double' "$1_wait_until_timed"
  for form in wait_until:void::T test:int::T 'wait_until:void:_vector:T*' 'test:int:_vector:T*'; do
    IFS=: read -r verb result suffix wanted <<<"$form"
    [[ $suffix ]] || name HD "$result" 'T*, int, T' "$1_$verb"
    name HD "$result" "T*, size_t, const int*, int, $wanted" "$1_${verb}_all$suffix"
    name HD size_t "T*, size_t, const int*, int, $wanted" "$1_${verb}_any$suffix"
    name HD size_t "T*, size_t, size_t*, const int*, int, $wanted" "$1_${verb}_some$suffix"
  done
}
fetching() {
  local names=("${@:2}")
  both HD T "$1" "${names[@]}"
  both HD void "T*, $1" "${names[@]/%/_nbi}"
}
extended_atomics() {
  fetching 'T*, int' "$1_atomic_fetch"
  fetching 'T*, T, int' "$1_atomic_swap"
  both HD void 'T*, T, int' "$1_atomic_set"
}
standard_atomics() {
  fetching 'T*, T, T, int' "$1_atomic_compare_swap"
  fetching 'T*, int' "$1_atomic_fetch_inc"
  fetching 'T*, T, int' "$1_atomic_fetch_add"
  both HD void 'T*, int' "$1_atomic_inc"
  both HD void 'T*, T, int' "$1_atomic_add"
}
bitwise_atomics() {
  fetching 'T*, T, int' "$1"_atomic_fetch_{and,or,xor}
  both HD void 'T*, T, int' "$1"_atomic_{and,or,xor}
}
reductions() {
  local stem
  for stem in "$@"; do
    on_ctx H int "$team, $buffers, int" "$stem"_reduce{,_scatter}
    on_ctx D int "$team, $buffers, int" "$stem"_reduce{,_scatter}_{wave,wg}
    on_ctx H int "$team, $buffers, int, Stream" "$stem"_reduce_on_stream
    on_ctx H void "$team, $buffers, int" "$stem"_to_all
    on_ctx H void "$buffers, int, int, int, int, T*, long*" "$stem"_to_all
  done
}
arithmetic() { reductions "$1"_{sum,min,max,prod}; }
logic() { reductions "$1"_{and,or,xor}; }

for_types typed_rma "${rma[@]}"
for_types values "${waited[@]}"
for_types waits "${waited[@]}"
for_types extended_atomics "${extended[@]}"
for_types standard_atomics "${standard[@]}"
for_types bitwise_atomics "${bitwise[@]}"
for_types arithmetic short int long longlong float double half bfloat16
for_types logic short int long longlong
host+=$'#if ANYSHMEM_HAS_KERNELS\n'
for_types values half bfloat16
host+=$'#endif\n'

type=void
blocks '' mem
copying '' mem
both HD void "$buffers, size_t, int" {put,get}{8,16,32,64,128}{,_nbi}
both HD void "$buffers, ptrdiff_t, ptrdiff_t, size_t, int" i{put,get}{8,16,32,64,128}
both D void "$buffers, size_t, uint64_t*, uint64_t, int, int" put{8,16,32,64,128}_signal{,_nbi}

name H void '' init finalize dump_stats reset_stats buffer_unregister_all
name H int 'int, int*' init_thread
name H int 'rocshmem_uniqueid_t*' get_uniqueid
name H int 'int, int, rocshmem_uniqueid_t*, rocshmem_init_attr_t*' set_attr_uniqueid_args
name H int 'unsigned, rocshmem_init_attr_t*' init_attr
name H void int global_exit
name HD int '' my_pe n_pes
name HD void 'int*' query_thread
name H void 'int*, int*' info_get_version
name H void 'char*' info_get_name
name H void 'int*, int*, int*' vendor_get_version_info
name H Backend '' query_backend_type
name H int 'Module, Stream' hipmodule_init
name H 'void*' '' get_device_ctx
name D void '' wg_init wg_finalize barrier{,_wave,_wg} {barrier,sync}_all_{wave,wg}
name D void 'int, int*' wg_init_thread

name H 'void*' size_t malloc
name H 'void*' 'size_t, size_t' calloc align
name H 'void*' 'void*, size_t' realloc buffer_register_symmetric
name H void 'void*' free
name H int 'void*, size_t' buffer_register
name H int 'void*' buffer_unregister{,_symmetric}
name HD 'void*' 'const void*, int' ptr
name HD int 'const void*, int' addr_accessible
name HD int int pe_accessible

name H int 'int64_t, rocshmem_ctx_t*' ctx_create
name D int 'int64_t, rocshmem_ctx_t*' wg_ctx_create
name H int "$team, long, rocshmem_ctx_t*" team_create_ctx
name D int "$team, long, rocshmem_ctx_t*" wg_team_create_ctx
name D void 'rocshmem_ctx_t*' wg_ctx_destroy
on_ctx H void '' destroy
on_ctx HD int '' my_pe n_pes
on_ctx HD int "$team*" get_team

config='const rocshmem_team_config_t*, long'
name HD int $team team_{my_pe,n_pes}
name HD int "$team, int, $team" team_translate_pe
name H int "$team, int, int, int, $config, $team*" team_split_strided
name H int "$team, int, $config, $team*, $config, $team*" team_split_2d
name H int "$team, long, rocshmem_team_config_t*" team_get_config
name H void $team team_destroy barrier team_sync

name D uint64_t 'const uint64_t*' signal_fetch{,_wave,_wg}
name HD uint64_t 'uint64_t*, int, uint64_t' signal_wait_until
name HD void 'long*' {set,clear}_lock
name HD int 'long*' test_lock
both HD void '' fence quiet
both D void int fence
both D void 'const int*, size_t' pe_quiet
both D void '' threadfence_system
both D void 'void*, const void*, size_t, int, void*, size_t' {put,get}mem_bulk{,_wave,_wg}
name HD void '' {barrier,sync}_all
name HD int "$team, double" barrier_timed
name D int "$team, double" barrier_timed_{wave,wg}
on_ctx D void $team {barrier,sync}{,_wave,_wg}
both D int "$team, uint64_t" tile_collective_wait

name H void "$buffers, size_t, int, Stream" {put,get}mem_on_stream
name H void "$buffers, size_t, uint64_t*, uint64_t, int, int, Stream" putmem_signal_on_stream
name H void 'uint64_t*, int, uint64_t, Stream' signal_wait_until_on_stream
name H void 'uint64_t*, uint64_t, int, Stream' signal_{set,add}_on_stream
name H void Stream {quiet,barrier_all,sync_all}_on_stream
name H void "$team, Stream" {barrier,team_sync}_on_stream
name H void "$team, $buffers, size_t, Stream" alltoallmem_on_stream
name H void "$team, $buffers, size_t, int, Stream" broadcastmem_on_stream

host+=$'#if ANYSHMEM_HAS_KERNELS\n'
name H void '' {barrier,sync}_all_kernel
name H void $team {barrier,team_sync}_kernel
name H void "$team, $buffers, size_t" alltoallmem_kernel
name H void "$team, $buffers, size_t, int" broadcastmem_kernel
name H void "$team, float*, const float*, int" 'reduce_on_stream_kernel<float COMMA ROCSHMEM_MAX>'
host+=$'#endif\n'

region='Plane, Plane, Pair, Pair'
both D int "$region, int, uint64_t" tile_{put,get}{,_wave,_wg}
both D int "$team, $region, int, uint64_t" tile_{broadcast,{sum,min,max}_reduce}{,_wave,_wg}
both D int "$team, $region, uint64_t" tile_allgather{,_wave,_wg}

kernel=${kernel//NAME(/KERNEL_NAME(}

cat <<END
#include "names.hpp"

void name_host_calls() {
${host//, );/, void);}}

#if ANYSHMEM_HAS_KERNELS
__global__ void name_kernel_calls() {
${kernel//, );/, void);}}
#endif
END
