"""A heatuq CHF model as plain torch modules, evaluated member by member. It imports no heatuq."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

# Rows at a time: larger blocks leave the cache and are slower.
BLOCK_ROWS = 4096


class Squareplus(torch.nn.Module):
    def forward(self, z):
        return z + (z * z + 1 / 64).sqrt()


def network(widths):
    pairs = ((torch.nn.Linear(a, b), Squareplus()) for a, b in pairwise(widths))
    return torch.nn.Sequential(*(module for pair in pairs for module in pair))[:-1]


class Ensemble:
    def __init__(self, folder):
        card = json.loads((Path(folder) / "card.json").read_text())
        arrays, self.encoding = load_file(Path(folder) / "weights.safetensors"), card["encoding"]
        self.members = [network(card["layers"]) for _ in range(card["members"])]
        for number, member in enumerate(self.members):
            for depth, linear in enumerate(member[::2]):
                layer = arrays[f"layer.{depth}"][number]
                linear.weight.data = layer[:, :-1].contiguous()
                linear.bias.data = layer[:, -1].contiguous()

    def mean(self, features):
        return sum(member(features) for member in self.members)[:, 0] / len(self.members)

    @torch.inference_mode()
    def __call__(self, columns, mean=None):
        code = self.encoding
        raw = np.column_stack(
            [np.log(columns[k]) if log else columns[k] for k, log in code["features"]]
        )
        features = torch.tensor((raw - code["centre"]) / code["scale"], dtype=torch.float32)
        outputs = np.concatenate(
            [(mean or self.mean)(block) for block in features.split(BLOCK_ROWS)]
        )
        return np.exp(code["target_centre"] + code["target_scale"] * outputs.astype(float))
