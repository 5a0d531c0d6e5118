import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mien.common.errors import MienError
from mien_export.networks.stored import to_arrays, to_state
from mien_export.networks.weights import load_state


def random_state(seed, scale):
    torch.manual_seed(seed)
    kernel = scale * torch.randn(4, 3, 2).relu() * torch.randn(4, 1, 1)
    kernel[0] = 0  # a pruned channel
    return {"kernel": kernel, "bias": torch.randn(4)}


@given(st.integers(0, 1000), st.floats(1e-6, 1e4))
def test_stored_kernels_keep_eight_bits_and_their_zeros(seed, scale):
    state = random_state(seed, scale)
    torch.testing.assert_close(to_state(to_arrays(state)), state, rtol=2**-8, atol=0)


@given(st.integers(0, 1000), st.floats(1e-2, 1e4))
def test_coarse_kernels_are_as_fine_as_each_channels_int8(seed, scale):
    state = random_state(seed, scale)
    stored = to_state(to_arrays(state, coarse=True))
    errors = (stored["kernel"] - state["kernel"]).abs().amax(dim=(1, 2))
    assert (errors <= state["kernel"].abs().amax(dim=(1, 2)) / 250).all()
    assert torch.equal(stored["bias"], state["bias"])


def test_weights_are_read_from_a_checkpoint(tmp_path):
    source = torch.nn.Linear(3, 2)
    checkpoint = {"epoch": 3, "state_dict": torch.nn.DataParallel(source).state_dict()}
    torch.save(checkpoint, tmp_path / "a.pth")
    target = torch.nn.Linear(3, 2)
    load_state(target, tmp_path / "a.pth")
    assert torch.equal(target.weight, source.weight)


def test_weights_of_another_shape_are_named(tmp_path):
    torch.save(torch.nn.Linear(3, 2).state_dict(), tmp_path / "a.pth")
    with pytest.raises(MienError, match=r"weight: the model wants \(5, 3\), and the file has \(2,"):
        load_state(torch.nn.Linear(3, 5), tmp_path / "a.pth")


def test_a_pickled_model_is_refused_since_it_would_run_code(tmp_path):
    torch.save(torch.nn.Linear(3, 2), tmp_path / "a.pth")
    with pytest.raises(MienError, match="state_dict"):
        load_state(torch.nn.Linear(3, 2), tmp_path / "a.pth")
