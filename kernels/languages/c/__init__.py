"""C, C++ and CUDA."""

from .. import MANIFEST, Language


def _header_keys(path: str, provides: list[str]) -> list[str]:
    return [*provides, f"c/{path.rpartition('/')[2]}"]


def _source_keys(path: str, provides: list[str]) -> list[str]:
    """What a source file only declares, no other file can see. The keys are explained in `terms`."""
    return _header_keys(path, [key for key in provides if not key.startswith("c:")])


_VERSION = 4
_CPP_HEADERS = (".hh", ".hpp", ".hxx", ".h++", ".ipp", ".tpp", ".tcc", ".inl")

LANGUAGES = [
    Language("c", "c", _VERSION, "c", (".c",), shared_keys=_source_keys),
    Language("c-header", "c", _VERSION, "cpp", (".h",), shared_keys=_header_keys),
    Language("cpp", "c", _VERSION, "cpp", (".cc", ".cpp", ".cxx", ".c++"), shared_keys=_source_keys),
    Language("cpp-header", "c", _VERSION, "cpp", _CPP_HEADERS, shared_keys=_header_keys),
    Language("cuda", "c", _VERSION, "cuda", (".cu",), shared_keys=_source_keys),
    Language("cuda-header", "c", _VERSION, "cuda", (".cuh",), shared_keys=_header_keys),
    Language("compile-commands", "c", _VERSION, file_names=r"compile_commands\.json", depth=MANIFEST),
]
