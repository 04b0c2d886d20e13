"""Attention variants as a PyTorch user would write them, in place of nn.MultiheadAttention."""

import math

import torch
from entmax import entmax15
from torch import Tensor, nn
from torch.nn import functional

MAX_DISTANCE = 16


class VariantAttention(nn.Module):
    batch_first = True

    def __init__(self, width: int, heads: int, positions: str | None, sparse: bool) -> None:
        super().__init__()
        self.heads, self.positions, self.sparse = heads, positions, sparse
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.slopes = 2 ** (-8 * torch.arange(1, heads + 1) / heads)
        if positions == "relative":
            self.relative_keys = nn.Embedding(2 * MAX_DISTANCE + 1, width // heads)
            self.relative_values = nn.Embedding(2 * MAX_DISTANCE + 1, width // heads)

    def forward(
        self,
        queries: Tensor,
        keys: Tensor,
        values: Tensor,
        attn_mask: Tensor | None = None,
        key_padding_mask: Tensor | None = None,
        **_: object,
    ) -> tuple[Tensor, None]:
        q, k, v = (
            project(rows).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project, rows in ((self.query, queries), (self.key, keys), (self.value, values))
        )
        distances = torch.arange(k.size(2)) - torch.arange(q.size(2))[:, None]
        bias = attn_mask if attn_mask is not None else torch.zeros(distances.shape)
        if key_padding_mask is not None:
            bias = bias.masked_fill(key_padding_mask.bool()[:, None, None], -math.inf)
        if self.positions == "alibi":
            bias = (bias - self.slopes[:, None, None] * distances.abs()).to(q.dtype)
            sums = functional.scaled_dot_product_attention(
                q, k, v, bias.expand(q.size(0), -1, -1, -1)
            )
        else:
            sums = self.attend(q / math.sqrt(q.size(3)), k, v, bias, distances)
        return self.output(sums.transpose(1, 2).flatten(2)), None

    def attend(self, q: Tensor, k: Tensor, v: Tensor, bias: Tensor, distances: Tensor) -> Tensor:
        """Relative positions are as in Shaw et al. (2018), section 3.3."""
        scores = q @ k.transpose(2, 3) + bias
        entries = distances.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        if self.positions == "relative":
            scores = scores + torch.einsum("bhqw,qkw->bhqk", q, self.relative_keys(entries))
        weights = entmax15(scores.float(), dim=-1) if self.sparse else scores.softmax(-1)
        sums = weights @ v
        if self.positions == "relative":
            sums = sums + torch.einsum("bhqk,qkw->bhqw", weights, self.relative_values(entries))
        return sums
