"""Runs pip for an image: pip_for_target.py MACHINE PYTHON_VERSION PIP_ARGUMENT...

pip chooses wheels by --platform and --python-version, but evaluates environment markers
for the interpreter that it runs on. This gives it the image's values instead.
"""

import runpy
import sys
from typing import Any

from pip._internal.req.constructors import install_req_from_line
from pip._vendor.packaging.markers import Marker

machine, version = sys.argv.pop(1), sys.argv.pop(1).split(".")
full_version = ".".join([*version, "0"][:3])
target = {
    "implementation_name": "cpython",
    "implementation_version": full_version,
    "os_name": "posix",
    "platform_machine": machine,
    "platform_python_implementation": "CPython",
    # The kernel is not known, and some versions of pip fail on a release that is no version.
    "platform_release": "6.0",
    "platform_system": "Linux",
    "platform_version": "image",
    "python_full_version": full_version,
    "python_version": ".".join(version[:2]),
    "sys_platform": "linux",
}
evaluate = Marker.evaluate


def evaluate_for_target(
    self: Marker, environment: Any = None, *args: Any, **kwargs: Any
) -> bool:
    return evaluate(self, {**(environment or {}), **target}, *args, **kwargs)


setattr(Marker, "evaluate", evaluate_for_target)  # noqa: B010

if not install_req_from_line("probe; 'image' in platform_version").match_markers():
    sys.exit(
        "this pip cannot be made to evaluate markers for the image; use another, or uv"
    )

runpy.run_module("pip", run_name="__main__", alter_sys=True)
