"""Adam for stacked members, optionally in each layer's own eigenbasis (SOAP, Vyas et al. 2024)."""

import torch
from torch import Tensor

REFRESH_STEPS = 40


class Adam:
    """Steps for one layer of shape (members, outputs, inputs)."""

    def __init__(self, layer: Tensor, decays: tuple[float, float] = (0.9, 0.999)) -> None:
        self.momentum = torch.zeros_like(layer)
        self.power = torch.zeros_like(layer)
        self.decays = decays
        self.steps = 0

    def direction(self, gradient: Tensor) -> Tensor:
        first, second = self.decays
        self.steps += 1
        self.momentum.lerp_(gradient, 1 - first)
        self.power.mul_(second).addcmul_(gradient, gradient, value=1 - second)
        correction: float = (1 - second**self.steps) ** 0.5 / (1 - first**self.steps)
        return self.momentum.div(self.power.sqrt().add_(1e-9)).mul_(correction)


class Soap:
    """Adam between two rotations that decorrelate the gradient's rows and its columns."""

    def __init__(self, layer: Tensor) -> None:
        members, rows, columns = layer.shape
        self.adam = Adam(layer, (0.95, 0.99))
        self.left = torch.eye(rows, device=layer.device).repeat(members, 1, 1)
        self.right = torch.eye(columns, device=layer.device).repeat(members, 1, 1)
        self.row_moment = torch.zeros_like(self.left)
        self.column_moment = torch.zeros_like(self.right)

    def direction(self, gradient: Tensor) -> Tensor:
        steps = self.adam.steps
        if steps % 2 == 0:
            self.row_moment.baddbmm_(gradient, gradient.mT, beta=0.98)
            self.column_moment.baddbmm_(gradient.mT, gradient, beta=0.98)
        if steps % REFRESH_STEPS == 0 or steps in (4, 10, 20):
            momentum = self.left @ self.adam.momentum @ self.right.mT
            self.left = _eigenvectors(self.row_moment)
            self.right = _eigenvectors(self.column_moment)
            self.adam.momentum = self.left.mT @ momentum @ self.right
        rotated = self.adam.direction(torch.bmm(torch.bmm(self.left.mT, gradient), self.right))
        return torch.bmm(torch.bmm(self.left, rotated), self.right.mT)


def _eigenvectors(moment: Tensor) -> Tensor:
    # Scaled and lifted off zero: eigh fails to converge on matrices of denormal numbers.
    scaled = moment / moment.amax((1, 2), keepdim=True).add(1e-30)
    scaled.diagonal(dim1=1, dim2=2).add_(1e-7)
    vectors: Tensor = torch.linalg.eigh(scaled).eigenvectors
    return vectors.contiguous()


OPTIMISERS: dict[str, type[Adam] | type[Soap]] = {"adam": Adam, "soap": Soap}
