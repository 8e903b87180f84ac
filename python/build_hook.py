"""Has Hatch put the library and the command into the wheel."""

import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Binaries(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        subprocess.check_call([f"{self.root}/tools/package/binaries.sh", self.folder.name])
        build_data["force_include"][self.folder.name] = "krait"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
