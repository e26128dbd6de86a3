"""Trains one network with the pack's lp_pool2d, and a copy of it with PyTorch's own."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

import opgen.torch


def train(pool: Callable[[torch.Tensor], torch.Tensor]) -> list[float]:
    torch.manual_seed(0)
    images, labels = torch.randn(16, 1, 11, 11), torch.randint(5, (16,))
    features, head = nn.Conv2d(1, 4, 3), nn.Linear(64, 5)
    optimizer = torch.optim.SGD([*features.parameters(), *head.parameters()], 0.05)
    losses = []
    for _ in range(20):
        optimizer.zero_grad()
        loss = functional.cross_entropy(head(pool(features(images).relu()).flatten(1)), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    opgen.torch.register(Path(__file__).with_name("opgen.yaml"))
    ours = train(lambda x: torch.ops.opgen.lp_pool2d(x, 3, 2))
    theirs = train(nn.LPPool2d(2, 3, 2))
    for step, (our_loss, their_loss) in enumerate(zip(ours, theirs, strict=True)):
        print(f"step {step:2}: opgen {our_loss:.6f}, PyTorch {their_loss:.6f}")
    torch.testing.assert_close(torch.tensor(ours), torch.tensor(theirs))
