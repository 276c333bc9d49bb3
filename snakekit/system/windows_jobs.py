"""Windows has no groups of processes that can be killed together. Its job objects do that work."""

import ctypes
import struct

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_ONLY_LIMIT_FLAGS = "<16xI124x"  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits, with every other field 0
_THIS_PROCESS = ctypes.c_void_p(-1)


def end_descendants_with_this_process() -> None:
    """Have Windows end every process that this one starts from now on, as soon as this one ends in any way.

    They all join our job. Its only handle is ours, and Windows closes that when we end.
    """
    kernel = ctypes.WinDLL("kernel32")  # type: ignore[attr-defined, unused-ignore]
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = struct.pack(_ONLY_LIMIT_FLAGS, _KILL_ON_JOB_CLOSE)
    kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, len(limits))
    kernel.AssignProcessToJobObject(job, _THIS_PROCESS)
