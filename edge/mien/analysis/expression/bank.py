"""The training faces' features: product-quantized in inverted lists, or whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien.common.arrays import Floats, Ints
from mien.common.shapes import check_shapes


@dataclass(frozen=True, eq=False)
class Bank:
    """A row is its list's centroid plus one codeword for each part. Rows are sorted by list."""

    centroids: Floats
    list_sizes: Ints
    codebooks: Floats
    codes: Ints
    labels: Ints

    def __post_init__(self) -> None:
        sizes = check_shapes(
            centroids=(self.centroids, "f", "lists dimensions"),
            list_sizes=(self.list_sizes, "u", "lists"),
            codebooks=(self.codebooks, "f", "parts codewords part_dimensions"),
            codes=(self.codes, "u", "rows parts"),
            labels=(self.labels, "u", "rows"),
        )
        if (
            sizes["parts"] * sizes["part_dimensions"] != sizes["dimensions"]
            or self.list_sizes.sum() != sizes["rows"]
            or self.codes.max() >= sizes["codewords"]
        ):
            raise ValueError("the bank's codes, codebooks and lists do not fit together")

    @cached_property
    def _sizes(self) -> Ints:
        return self.list_sizes.astype(np.intp)

    @cached_property
    def _ends(self) -> Ints:
        return np.cumsum(self._sizes)

    @cached_property
    def _part_starts(self) -> Ints:
        """Where each part's codewords begin, with all laid end to end."""
        parts, codewords, _ = self.codebooks.shape
        return np.arange(0, parts * codewords, codewords)

    @cached_property
    def _centroid_half_squares(self) -> Floats:
        return np.asarray(np.square(self.centroids).sum(axis=1) / 2)

    @cached_property
    def _row_half_squares(self) -> Floats:
        blocks = np.array_split(np.arange(len(self.codes)), 1 + len(self.codes) // 2048)
        return np.concatenate([np.square(self.decode(rows)).sum(axis=1) / 2 for rows in blocks])

    def decode(self, rows: Ints) -> Floats:
        codewords = self.codebooks.reshape(-1, self.codebooks.shape[2])
        residuals = codewords.take(self.codes.take(rows, axis=0) + self._part_starts, axis=0)
        centroids = self.centroids.take(self._ends.searchsorted(rows, side="right"), axis=0)
        return centroids + residuals.reshape(centroids.shape)

    def search(self, query: Floats, count: int, scanned: int) -> Ints:
        """The `count` rows nearest to `query`, in no order, or all there are if those are fewer.

        The nearest lists are read until they have given `scanned` rows.
        """
        centroid_products = self.centroids @ query
        lists = (self._centroid_half_squares - centroid_products).argsort()
        totals = self._sizes.take(lists).cumsum()
        lists = lists[: totals.searchsorted(max(scanned, count)) + 1]
        sizes, totals = self._sizes.take(lists), totals[: len(lists)]
        rows = np.arange(totals[-1]) + (self._ends.take(lists) - totals).repeat(sizes)
        if len(rows) <= count:
            return np.asarray(rows)
        parts = len(self.codebooks)
        table = (self.codebooks @ query.reshape(parts, -1, 1)).ravel()
        looked_up = table.take(self.codes.take(rows, axis=0) + self._part_starts)
        products = looked_up @ np.ones(parts, table.dtype)
        products += centroid_products.take(lists).repeat(sizes)
        nearest = (self._row_half_squares.take(rows) - products).argpartition(count)[:count]
        return np.asarray(rows.take(nearest))


@dataclass(frozen=True, eq=False)
class WholeBank:
    """Unit-length rows in float16, all of which every search reads."""

    features: Floats
    labels: Ints

    def __post_init__(self) -> None:
        check_shapes(
            features=(self.features, "f", "rows dimensions"), labels=(self.labels, "u", "rows")
        )

    @cached_property
    def _rows(self) -> Floats:
        return self.features.astype(np.float32)

    def decode(self, rows: Ints) -> Floats:
        return self._rows.take(rows, axis=0)

    def search(self, query: Floats, count: int, scanned: int) -> Ints:
        return (self._rows @ -query).argpartition(min(count, len(self.labels)) - 1)[:count]
