"""The training faces' features, stored small and searched for a face's nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien.common.arrays import Floats, Ints
from mien.common.shapes import check_shapes

# Decoding the whole bank at once would take more memory than the rest of mien.
_ROWS_DECODED_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Bank:
    """Product-quantized rows, in inverted lists.

    A row is its list's centroid plus one codeword for each part of the vector. Rows are sorted by
    list. Distances are compared as |row|² / 2 - row · query, which orders them as the true ones.
    """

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
        parts_make_a_row = sizes["parts"] * sizes["part_dimensions"] == sizes["dimensions"]
        lists_hold_every_row = self.list_sizes.sum() == sizes["rows"]
        codes_have_codewords = self.codes.max() < sizes["codewords"]
        if not (parts_make_a_row and lists_hold_every_row and codes_have_codewords):
            raise ValueError("the bank's codes, codebooks and lists do not fit together")

    def decode(self, rows: Ints) -> Floats:
        """The features of these rows, as (rows, dimensions)."""
        codewords = self.codebooks.reshape(-1, self.codebooks.shape[2])
        residuals = codewords.take(self._codewords_of(rows), axis=0)
        lists = self._list_ends.searchsorted(rows, side="right")
        centroids = self.centroids.take(lists, axis=0)
        return centroids + residuals.reshape(centroids.shape)

    def search(self, query: Floats, count: int, scanned: int) -> Ints:
        """The `count` rows nearest to `query`, in no order, or all there are if those are fewer.

        The nearest lists are read until they have given `scanned` rows.
        """
        centroid_products = self.centroids @ query
        lists = self._nearest_lists(centroid_products, max(scanned, count))
        sizes = self._list_sizes.take(lists)
        rows = _ranges(self._list_ends.take(lists), sizes)
        if len(rows) <= count:
            return rows
        products = self._residual_products(rows, query)
        products += centroid_products.take(lists).repeat(sizes)
        distances = self._row_half_squares.take(rows) - products
        return rows.take(distances.argpartition(count)[:count])

    def _nearest_lists(self, centroid_products: Floats, rows_wanted: int) -> Ints:
        lists = (self._centroid_half_squares - centroid_products).argsort()
        rows_so_far = self._list_sizes.take(lists).cumsum()
        return lists[: rows_so_far.searchsorted(rows_wanted) + 1]

    def _residual_products(self, rows: Ints, query: Floats) -> Floats:
        """The query's product with each row less its centroid, looked up part by part."""
        parts = len(self.codebooks)
        codeword_products = (self.codebooks @ query.reshape(parts, -1, 1)).ravel()
        looked_up = codeword_products.take(self._codewords_of(rows))
        # A product with ones adds up short rows far faster than `sum` does.
        products: Floats = looked_up @ np.ones(parts, looked_up.dtype)
        return products

    def _codewords_of(self, rows: Ints) -> Ints:
        """(rows, parts): the places of the rows' codewords, with all codebooks laid end to end."""
        return self.codes.take(rows, axis=0) + self._codebook_starts

    @cached_property
    def _list_sizes(self) -> Ints:
        return self.list_sizes.astype(np.intp)

    @cached_property
    def _list_ends(self) -> Ints:
        return np.cumsum(self._list_sizes)

    @cached_property
    def _codebook_starts(self) -> Ints:
        parts, codewords, _ = self.codebooks.shape
        return np.arange(0, parts * codewords, codewords)

    @cached_property
    def _centroid_half_squares(self) -> Floats:
        return _half_squares(self.centroids)

    @cached_property
    def _row_half_squares(self) -> Floats:
        rows = np.arange(len(self.codes))
        blocks = np.array_split(rows, 1 + len(rows) // _ROWS_DECODED_AT_ONCE)
        return np.concatenate([_half_squares(self.decode(block)) for block in blocks])


@dataclass(frozen=True, eq=False)
class WholeBank:
    """Unit-length rows in float16, all of which every search reads."""

    features: Floats
    labels: Ints

    def __post_init__(self) -> None:
        check_shapes(
            features=(self.features, "f", "rows dimensions"),
            labels=(self.labels, "u", "rows"),
        )

    def decode(self, rows: Ints) -> Floats:
        return self._rows.take(rows, axis=0)

    def search(self, query: Floats, count: int, scanned: int) -> Ints:
        """As `Bank.search`, but exact, so that `scanned` has no effect."""
        distances = self._rows @ -query
        last_wanted = min(count, len(self.labels)) - 1
        return distances.argpartition(last_wanted)[:count]

    @cached_property
    def _rows(self) -> Floats:
        return self.features.astype(np.float32)


def _half_squares(rows: Floats) -> Floats:
    return np.asarray(np.square(rows).sum(axis=1) / 2)


def _ranges(ends: Ints, sizes: Ints) -> Ints:
    """The numbers from each end less its size up to that end, one range after another."""
    ends_in_result = sizes.cumsum()
    shifts: Ints = (ends - ends_in_result).repeat(sizes)
    return np.arange(len(shifts)) + shifts
