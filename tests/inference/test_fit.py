"""Discovery, the recommendation and placement, on GPUs that are described and not real."""

import json
from pathlib import Path

import pytest

from wakeline.actors.inference.vllm import arguments
from wakeline.errors import WakelineError
from wakeline.workspace import model_fit
from wakeline.workspace.gpus import Gpu, amd_gpus, listed_gpus
from wakeline.workspace.model_fit import CATALOGUE, GIB, Size, place, recommended, size_of
from wakeline.workspace.model_settings import ModelSettings

SEVEN = "Qwen/Qwen2.5-Coder-7B-Instruct"


def cards(*free, total=24, platform="cuda"):
    return [Gpu(n, "card", platform, total * GIB, int(each * GIB), f"GPU-{n}abc") for n, each in enumerate(free)]


@pytest.mark.parametrize(
    ("gpus", "per_replica", "expected"),
    [
        (cards(79, total=80), 1, "Qwen3-Coder-30B-A3B-Instruct"),
        (cards(40, total=80), 1, "Qwen3-Coder-30B-A3B-Instruct-FP8"),
        (cards(23), 1, "Qwen2.5-Coder-14B-Instruct-AWQ"),
        (cards(23, 23), 2, "Qwen3-Coder-30B-A3B-Instruct-FP8"),
        (cards(23, platform="rocm"), 1, "Qwen2.5-Coder-7B-Instruct"),
        (cards(7, total=8), 1, "Qwen2.5-Coder-1.5B-Instruct"),
        (cards(2), 1, None),
        (cards(23), 2, None),
    ],
)
def test_the_recommendation_goes_by_free_memory(gpus, per_replica, expected):
    assert recommended(gpus, per_replica) == (expected and f"Qwen/{expected}")


def test_whatever_is_recommended_can_be_placed():
    seen = set()
    for free in range(1, 160):
        for platform in ("cuda", "rocm"):
            if name := recommended(gpus := cards(0.2, free / 2, total=80, platform=platform)):
                assert place(ModelSettings(name), gpus).gpus == [1]
                seen.add(name)
    assert seen == set(CATALOGUE)


def test_a_busy_gpu_is_passed_over_unless_it_is_declared():
    assert place(ModelSettings("any/model"), cards(23, 3, 23)).gpus == [0, 2]
    assert place(ModelSettings("any/model", gpus=(0,)), cards(3)).gpus == [0]
    grouped = place(ModelSettings(SEVEN, gpus_per_replica=2), cards(23, 23, 23, platform="rocm"))
    assert (grouped.gpus, grouped.replicas, grouped.variable) == ([0, 1], 1, "HIP_VISIBLE_DEVICES")


@pytest.mark.parametrize(
    ("settings", "gpus", "message"),
    [
        (ModelSettings(SEVEN), [], "there is no GPU"),
        (
            ModelSettings(SEVEN.lower()),
            cards(10),
            r"needs about 16.5 GiB a GPU.*9.1 GiB on GPU 0.*7B-Instruct-AWQ fits",
        ),
        (ModelSettings(SEVEN, gpus=(0, 1)), cards(23, 3), "needs about"),
        (ModelSettings("any/model"), cards(3), "the GPUs are in use"),
        (ModelSettings(SEVEN, gpus_per_replica=2), cards(23), "the number of GPUs is 1"),
        (ModelSettings("/no/such/model"), cards(23), "does not exist"),
    ],
)
def test_what_cannot_run_is_refused(settings, gpus, message):
    with pytest.raises(WakelineError, match=message):
        place(settings, gpus)


def test_a_declared_gpu_must_be_among_those_found(monkeypatch):
    monkeypatch.setattr(model_fit, "all_gpus", lambda: cards(23, 23))
    assert [gpu.index for gpu in model_fit.allowed_gpus(ModelSettings(gpus=(1,)))] == [1]
    with pytest.raises(WakelineError, match="no GPU 7"):
        model_fit.allowed_gpus(ModelSettings(gpus=(0, 7)))


def test_a_folder_is_sized_from_its_files(tmp_path):
    config = {"num_hidden_layers": 30, "num_attention_heads": 9, "num_key_value_heads": 3, "hidden_size": 576}
    (tmp_path / "config.json").write_text(json.dumps(config))
    for part in (1, 2):
        (tmp_path / f"model-{part}.safetensors").write_bytes(bytes(50))
    assert size_of(str(tmp_path)) == Size(100, 23_040)


def test_vllm_is_given_no_more_than_is_free_and_the_users_arguments_last():
    words = arguments(ModelSettings(SEVEN, vllm_arguments=("--seed", "1")), Path("/s"), 2, cards(23, 12.75))
    assert words[words.index("--gpu-memory-utilization") + 1] == "0.50"
    assert words[-2:] == ["--seed", "1"]


@pytest.mark.parametrize(
    ("listed", "expected"), [("2, 0", [2, 0]), ("", []), ("-1", []), ("1,9,0", [1]), ("GPU-2a", [2]), ("GPU-", [])]
)
def test_visible_devices_are_read_as_cuda_reads_them(listed, expected):
    assert [gpu.index for gpu in listed_gpus(cards(1, 1, 1), listed)] == expected


def test_amd_gpus_are_read_from_the_kernels_files(tmp_path):
    files = {"kfd/kfd/topology/nodes/0/properties": "cpu_cores_count 8\nsimd_count 0\n"}
    for node, minor in ((10, 128), (2, 129)):
        files[f"kfd/kfd/topology/nodes/{node}/properties"] = f"simd_count 192\ndrm_render_minor {minor}\n"
        files[f"kfd/kfd/topology/nodes/{node}/name"] = "navi\n"
        files[f"drm/renderD{minor}/device/mem_info_vram_total"] = "1000\n"
        files[f"drm/renderD{minor}/device/mem_info_vram_used"] = f"{node}\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert amd_gpus(tmp_path) == [Gpu(0, "AMD navi", "rocm", 1000, 998), Gpu(1, "AMD navi", "rocm", 1000, 990)]
