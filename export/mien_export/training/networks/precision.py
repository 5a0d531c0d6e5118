"""Where a network computes while it is trained, and in which precision."""

import torch

from mien_export.networks.network import Network, computing_device


def low_precision(device: torch.device) -> torch.autocast:
    """bfloat16 trains three times as fast where the hardware has it, and crawls elsewhere."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native, cache_enabled=False)


def on_computing_device(network: Network) -> Network:
    network.to(computing_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
