import dataclasses

import numpy as np
import pytest

from mien.common.arrays import unit_length


@pytest.fixture(scope="module")
def bank(bundle):
    return bundle.classifier.model.bank


@pytest.fixture(scope="module")
def decoded(bank):
    return bank.decode(np.arange(len(bank.codes)))


def queries_near(decoded, count):
    rng = np.random.default_rng(0)
    rows = decoded[rng.integers(len(decoded), size=count)]
    return unit_length(rows + rng.normal(0, 0.03, rows.shape)).astype(np.float32)


def truly_nearest(decoded, query, count):
    distances = np.square(decoded - query).sum(axis=1)
    return set(np.argsort(distances)[:count])


def test_scanning_every_list_is_exact_search_over_the_decoded_rows(bank, decoded):
    for query in queries_near(decoded, 5):
        found = bank.search(query, 20, scanned=len(decoded))
        assert set(found) == truly_nearest(decoded, query, 20)


def test_the_shipped_search_finds_most_true_neighbours(bundle, bank, decoded):
    search = bundle.classifier.model.search
    shares_found = []
    for query in queries_near(decoded, 30):
        found = set(bank.search(query, search.neighbours, search.scanned_rows))
        true = truly_nearest(decoded, query, search.neighbours)
        shares_found.append(len(found & true) / len(true))
    assert np.mean(shares_found) > 0.85


def test_a_search_for_more_than_there_is_gives_every_row_once(bank, decoded):
    found = bank.search(decoded[0], len(decoded) + 5, scanned=1)
    assert sorted(found) == list(range(len(decoded)))


def test_a_bank_checks_itself(bank):
    with pytest.raises(ValueError, match=r"labels: want \(rows\)"):
        dataclasses.replace(bank, labels=bank.labels[1:])
