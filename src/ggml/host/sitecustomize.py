"""`clinear run` puts this on Python's path, since llama-cpp-python loads no plug-in by itself."""

import importlib.machinery
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Optional, Sequence


def use_plugin(package: ModuleType) -> None:
    """A program that does not say how many layers go to the GPU gets all of them."""
    import ctypes

    folder = getattr(package.llama_cpp, "_base_path", None)
    registry = os.path.join(str(folder), "ggml.dll")
    library = ctypes.CDLL(registry) if os.path.exists(registry) else package.llama_cpp._lib
    library.ggml_backend_load_all()
    package.Llama.__init__.__kwdefaults__["n_gpu_layers"] = -1


class Finder:
    """Finds the package as Python would, and adds a step to its import."""

    def find_spec(
        self, name: str, path: Optional[Sequence[str]], target: Optional[ModuleType] = None
    ) -> Optional[ModuleSpec]:
        if name != "llama_cpp":
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, Finder))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_use_plugin(package: ModuleType) -> None:
                run(package)
                use_plugin(package)

            spec.loader.exec_module = run_and_use_plugin  # type: ignore[method-assign,assignment]
        return spec


def run_hidden_module() -> None:
    """The system or the user may have a module of this name too."""
    own = os.path.dirname(os.path.abspath(__file__))
    rest = [folder for folder in sys.path if os.path.abspath(folder) != own]
    spec = importlib.machinery.PathFinder.find_spec(__name__, rest)
    if spec and spec.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


sys.meta_path.insert(0, Finder())
run_hidden_module()
