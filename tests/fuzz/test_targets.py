"""Keeps the fuzz targets working: each one runs on its seeds, and on a few hundred splices of them."""

import random

import pytest

from tests.fuzz.seeds import SEEDS
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds_on_its_seeds_and_on_splices_of_them(name):
    chance = random.Random(name)
    seeds = [seed.encode() for seed in SEEDS[name]]
    for seed in seeds:
        TARGETS[name](seed)
    for _ in range(300):
        host, donor = chance.choice(seeds), chance.choice(seeds)
        cut, start = chance.randrange(len(host)), chance.randrange(len(donor))
        TARGETS[name](host[:cut] + donor[start : start + chance.randrange(4)] + host[cut + chance.randrange(3) :])
