"""Random plans, run in random order with random failures."""

import random
from itertools import combinations

import pytest

from wakeline.kernels.gate import keys
from wakeline.kernels.swarm.schedule import dependants, ready, schedule

PATHS = ["a.py", "pkg/b.py", "pkg/c.py", "pkg/deep/d.py"]
KEYS = [(path, name) for path in PATHS for name in ("f", "g", "C.*", "C.m", "*")] + [("pkg/deep/", "*")]


def random_plan(rng):
    ids = [f"t{number}" for number in range(rng.randint(1, 14))]
    needs = {id: rng.sample(ids[:place], min(place, rng.choice([0, 0, 1, 2]))) for place, id in enumerate(ids)}
    rng.shuffle(ids)
    return {id: needs[id] for id in ids}, {id: rng.sample(KEYS, rng.randint(1, 2)) for id in ids}


def overlap(ours, theirs):
    return any(keys.covers(one, other) or keys.covers(other, one) for one in ours for other in theirs)


@pytest.mark.parametrize("seed", range(150))
def test_related_tasks_never_run_together_and_only_dependants_are_lost(seed):
    rng = random.Random(seed)
    depends_on, owned = random_plan(rng)
    follows = {id: slot.follows for id, slot in schedule(depends_on, owned).items()}
    waiting, running, outcomes = set(depends_on), [], {}
    while waiting or running:
        for id in ready(follows, waiting, outcomes)[: rng.randint(not running, 4)]:
            assert all(outcomes.get(needed) == "passed" for needed in depends_on[id])
            assert not any(overlap(owned[id], owned[other]) for other in running)
            waiting.remove(id)
            running.append(id)
        ended = running.pop(rng.randrange(len(running)))
        outcomes[ended] = rng.choice(["passed", "passed", "failed"])
        for id in dependants(depends_on, ended) if outcomes[ended] == "failed" else ():
            waiting.discard(id)
            outcomes[id] = "blocked"
    for id, needs in depends_on.items():
        assert (outcomes[id] == "blocked") == any(outcomes[needed] != "passed" for needed in needs)


@pytest.mark.parametrize("seed", range(150))
def test_a_task_follows_exactly_those_it_is_related_to_in_the_earliest_wave(seed):
    depends_on, owned = random_plan(random.Random(seed))
    slots = schedule(depends_on, owned)
    for one, other in combinations(depends_on, 2):
        is_related = overlap(owned[one], owned[other]) or one in depends_on[other] or other in depends_on[one]
        assert (one in slots[other].follows) + (other in slots[one].follows) == is_related
    for slot in slots.values():
        assert slot.wave - 1 == max([0, *(slots[earlier].wave for earlier in slot.follows)])


def test_overlapping_tasks_keep_the_order_of_the_plan():
    slots = schedule({"z": [], "a": [], "m": []}, {id: [("a.py", "f")] for id in "zam"})
    assert {id: slot.wave for id, slot in slots.items()} == {"z": 1, "a": 2, "m": 3}
