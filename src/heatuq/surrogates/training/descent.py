"""Gradient descent on a stack of members at once.

The backward pass is written out, so training runs the very `forward` that evaluation runs.
"""

import math
import threading
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from heatuq.arrays import Floats
from heatuq.surrogates.network import ACTIVATIONS, forward
from heatuq.surrogates.training.optimiser import OPTIMISERS
from heatuq.surrogates.training.task import Settings, Task

PROBES_PER_STEP = 64
LASSO_SHARE = 2.0
VALIDATION_ROWS = 8192


class Stack:
    """The members' weights, with buffers for a fixed number of rows."""

    def __init__(self, layers: list[Tensor], activation: str, rows: int) -> None:
        self.layers, self.activation = layers, activation
        self.buffers = [
            (w.new_empty(len(w), w.shape[1], rows), w.new_ones(len(w), w.shape[1] + 1, rows))
            for w in layers[:-1]
        ]

    def outputs(self, signal: Tensor, keep: list[Tensor]) -> Tensor:
        result: Tensor = forward(torch, self.layers, self.activation, signal, self.buffers, keep)
        return result

    def gradients(self, signal: Tensor, keep: list[Tensor], error: Tensor) -> list[Tensor]:
        """Back-propagate `error`, the loss's slope at the outputs of the last forward pass."""
        slope = ACTIVATIONS[self.activation].slope
        error, gradients = error[:, None], []
        for depth in reversed(range(len(self.buffers))):
            sums, hidden = self.buffers[depth]
            gradients.append(torch.bmm(error, (hidden * keep[depth] if keep else hidden).mT))
            back = self.layers[depth + 1][:, :, :-1].mT
            error = back * error if error.shape[1] == 1 else torch.bmm(back, error)
            error.mul_(slope(sums, hidden[:, :-1]))
            if keep:
                error.mul_(keep[depth][:, :-1])
        return [torch.bmm(error, signal.mT), *reversed(gradients)]


class EarlyStopping:
    """Keeps each member's best weights; stops once the mean validation loss stalls."""

    def __init__(self, layers: list[Tensor], settings: Settings, signal: Tensor, target: Tensor):
        self.stack = Stack(layers, settings.activation, target.shape[1])
        self.signal, self.target, self.patience = signal, target, settings.patience
        self.best_layers = [layer.clone() for layer in layers]
        self.best_losses = torch.full_like(target[:, 0], math.inf)
        self.best_mean, self.stalled = math.inf, 0

    def has_stalled(self) -> bool:
        losses = (self.stack.outputs(self.signal, []) - self.target).square().mean(1)
        better = losses < self.best_losses
        self.best_losses[better] = losses[better]
        for best, layer in zip(self.best_layers, self.stack.layers, strict=True):
            best[better] = layer[better]
        mean = float(losses.mean())
        self.stalled = 0 if mean < self.best_mean * (1 - 1e-3) else self.stalled + 1
        self.best_mean = min(mean, self.best_mean)
        return self.stalled >= self.patience


@torch.inference_mode()
def descend(task: Task, device: str, cancelled: threading.Event) -> tuple[list[Floats], int]:
    """Train the task's members. Returns their layers and the number of steps taken."""
    settings, probes = task.settings, task.probes
    random = torch.Generator(device).manual_seed(task.seed)

    def tensor(values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=device)

    def with_ones(features: Floats) -> Tensor:
        return tensor(np.column_stack([features, np.ones(len(features))]))

    def draw(count: int, size: int) -> Tensor:
        return torch.randint(count, (members, size), generator=random, device=device)

    features, target = with_ones(task.features), tensor(task.target)
    train_rows = torch.tensor(task.train_rows, device=device)
    members, row_count = train_rows.shape
    batch = min(settings.batch_size, row_count)
    layers = _initial_layers(members, task.features.shape[1], settings, random)
    stack = Stack(layers, settings.activation, batch + (2 * PROBES_PER_STEP if probes else 0))
    optimisers = [OPTIMISERS[settings.optimiser](layer) for layer in layers]
    if probes:
        starts, ends = with_ones(probes.start), with_ones(probes.end)
        bands = tensor(np.column_stack([probes.low, probes.high, probes.step]))
    stopping = None
    if task.validation_rows is not None:
        held = torch.tensor(task.validation_rows[:, :VALIDATION_ROWS], device=device)
        stopping = EarlyStopping(layers, settings, features[held].mT.contiguous(), target[held])
    epoch = -(-row_count // batch)

    def pick(rows: Tensor) -> tuple[Tensor, Tensor]:
        return torch.embedding(features, rows), target[rows]

    step, whole = 0, pick(train_rows) if batch == row_count else None
    while step < settings.steps and not cancelled.is_set():
        points, wanted = whole or pick(train_rows.gather(1, draw(row_count, batch)))
        if probes:
            chosen = draw(len(bands), PROBES_PER_STEP)
            pairs = [torch.embedding(side, chosen) for side in (starts, ends)]
            points = torch.cat([points, *pairs], 1)
        keep = _dropout_masks(stack, settings.dropout, batch, random)
        outputs = stack.outputs(points.mT, keep)
        error = (outputs[:, :batch] - wanted).clamp_(-settings.huber, settings.huber) / batch
        if probes:
            low, high, length = torch.embedding(bands, chosen).unbind(2)
            rise = outputs[:, -PROBES_PER_STEP:] - outputs[:, batch:-PROBES_PER_STEP]
            excess = (rise - rise.clamp(low, high)) / length
            push = excess.mul_(20).clamp_(-1, 1) / length * (settings.shape_weight / len(low[0]))
            error = torch.cat([error, -push, push], 1)
        gradients = stack.gradients(points.mT, keep, error)
        _add_penalties(gradients, layers, settings)
        step += 1
        rate = _learning_rate(settings, step)
        for layer, optimiser, gradient in zip(layers, optimisers, gradients, strict=True):
            layer.sub_(optimiser.direction(gradient), alpha=rate)
        if stopping and (step % epoch == 0 or step == settings.steps) and stopping.has_stalled():
            break
    return [layer.cpu().numpy() for layer in (stopping.best_layers if stopping else layers)], step


def _initial_layers(
    members: int, features: int, settings: Settings, random: torch.Generator
) -> list[Tensor]:
    layers = []
    for inputs, outputs in pairwise([features, *settings.hidden, 1]):
        layer = torch.randn(members, outputs, inputs + 1, generator=random, device=random.device)
        layer[:, :, :-1] *= (0.1 if outputs == 1 else 1) / math.sqrt(inputs)
        layer[:, :, -1] *= 0.1 if outputs == 1 else 0.5
        layers.append(layer)
    layers[0] *= 1.5
    return layers


def _dropout_masks(stack: Stack, rate: float, batch: int, random: torch.Generator) -> list[Tensor]:
    if not rate:
        return []
    masks = [torch.ones_like(hidden) for _, hidden in stack.buffers]
    for mask in masks:
        mask[:, :-1, :batch].bernoulli_(1 - rate, generator=random).div_(1 - rate)
    return masks


def _add_penalties(gradients: list[Tensor], layers: list[Tensor], settings: Settings) -> None:
    if settings.weight_decay:
        for gradient, layer in zip(gradients, layers, strict=True):
            gradient[:, :, :-1].add_(layer[:, :, :-1], alpha=settings.weight_decay)
        weights = layers[0][:, :, :-1]
        norms = weights.square().sum(1, keepdim=True).add_(1e-4).sqrt_()
        gradients[0][:, :, :-1].addcdiv_(weights, norms, value=LASSO_SHARE * settings.weight_decay)


def _learning_rate(settings: Settings, step: int) -> float:
    if settings.patience:
        return settings.learning_rate
    done = step / settings.steps
    return settings.learning_rate * min(done / 0.03, 1, (1.005 - done) / 0.7)
