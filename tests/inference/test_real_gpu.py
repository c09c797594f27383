"""Acceptance on a real GPU. It runs wherever one is present.

The first part needs only pytest, msgspec and nvidia-ml-py. The second needs the extra `gpu`, and downloads a small
model. TEST_VLLM names a `vllm` program of another environment, and makes the second part run even without a GPU.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from wakeline.errors import WakelineError
from wakeline.workspace import gpus, model_fit
from wakeline.workspace.model_fit import GIB
from wakeline.workspace.model_settings import ModelSettings

MODEL = os.environ.get("TEST_VLLM_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
OTHER_VLLM = os.environ.get("TEST_VLLM")
# Told apart from the code under test, so that a fault in discovery fails these tests and does not skip them.
HAS_NVIDIA = (
    bool(shutil.which("nvidia-smi")) and subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0
)
HAS_GPU = HAS_NVIDIA or os.path.exists("/dev/kfd")

needs_nvidia = pytest.mark.skipif(not HAS_NVIDIA, reason="needs an NVIDIA GPU")


@contextmanager
def holding(size):
    """Memory on the first visible GPU, taken through the driver."""
    cuda, device, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p(), ctypes.c_uint64()
    assert cuda.cuInit(0) == cuda.cuDeviceGet(ctypes.byref(device), 0) == 0
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, device) == 0
    try:
        assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(size)) == 0
        yield
    finally:
        cuda.cuCtxDestroy_v2(context)


@needs_nvidia
def test_discovery_agrees_with_nvidia_smi():
    query = ["nvidia-smi", "--query-gpu=index,name,uuid,memory.total,memory.free", "--format=csv,noheader,nounits"]
    rows = [line.split(", ") for line in subprocess.check_output(query, text=True).splitlines()]
    found = gpus.all_gpus()
    assert [[str(gpu.index), gpu.name, gpu.uuid] for gpu in found] == [row[:3] for row in rows]
    for gpu, row in zip(found, rows, strict=True):
        assert gpu.total_bytes == pytest.approx(int(row[3]) << 20, abs=GIB)
        assert gpu.free_bytes == pytest.approx(int(row[4]) << 20, abs=GIB)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_the_recommended_model_is_placed():
    found = gpus.visible_gpus()
    assert found
    if (name := model_fit.recommended(found)) is None:
        pytest.skip("no recommended model fits this GPU")
    print(found, name)
    assert set(model_fit.place(ModelSettings(name), found).gpus) & {gpu.index for gpu in found}


@needs_nvidia
def test_the_recommendation_follows_the_free_memory(monkeypatch):
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    before = gpus.visible_gpus()[0]
    if (name := model_fit.recommended([before])) is None:
        pytest.skip("no recommended model fits this GPU")
    with holding(before.free_bytes - 3 * GIB):
        crowded = gpus.visible_gpus()[0]
    print(f"a CUDA context took {(3 * GIB - crowded.free_bytes) / GIB:.2f} GiB")
    assert 3 * GIB - model_fit.DRIVER_BYTES <= crowded.free_bytes <= 3 * GIB
    with pytest.raises(WakelineError, match="needs about"):
        model_fit.place(ModelSettings(name), [crowded])


def test_vllm_serves_survives_its_replica_being_killed_and_leaves_nothing(request):
    program = OTHER_VLLM or shutil.which(
        "vllm", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    )
    if not (OTHER_VLLM or (HAS_GPU and program)):
        pytest.skip("needs a GPU and the extra `gpu`")
    from support import real_models
    from support.models import said
    from support.ray_processes import family, runs
    from wakeline.projections.inference import Queue
    from wakeline.surfaces.inference import Question, serving

    session = request.getfixturevalue("session")
    settings = {"name": MODEL, "vllm": program, "vllm_arguments": os.environ.get("TEST_VLLM_ARGUMENTS", "").split()}
    settings |= {} if HAS_GPU else {"gpus": [0]}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    (session.store.root / "settings.toml").write_text("\n".join(["[model]", *lines]))
    with serving(session) as model:
        real_models.assert_answers(model)
        real_models.assert_keeps_to_a_schema(model)
        real_models.assert_survives_bad_requests(model)
        processes, replicas = family(session.store), Queue.of(session.store, session.log).on_ray()
        assert len({tuple(state.report.gpus) for state in replicas if state.report.ready}) == len(replicas)

        lengths = [1] + [32] * 7
        results = model.complete_many(Question(said("Tell a long story."), max_tokens=each) for each in lengths)
        finished = [next(results)]
        os.kill(replicas[0].report.pid, signal.SIGKILL)
        finished += results
        assert [done.completion_tokens for _, done in sorted(finished)] == lengths
        processes += family(session.store)
    assert not any(map(runs, processes))
