"""rocSHMEM's Python interface, on AnySHMEM.

Pointers, streams, modules and teams are ints. `rocshmem4py.interop` has the calls on NumPy arrays
and PyTorch tensors, and those of Triton kernels.
"""

from _rocshmem4py import *  # noqa: F403
from _rocshmem4py import _version

from ._buffer import SymmetricBuffer as SymmetricBuffer
from ._buffer import rocshmem_create_buffer as rocshmem_create_buffer
from ._buffer import rocshmem_get_peer_buffer as rocshmem_get_peer_buffer
from ._startup import finalize_with_torch as finalize_with_torch
from ._startup import init_rocshmem_by_uniqueid as init_rocshmem_by_uniqueid
from ._startup import init_with_mpi as init_with_mpi
from ._startup import init_with_torch as init_with_torch
from ._tool import install_prefix as install_prefix

__version__ = _version
