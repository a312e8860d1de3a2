"""The epochs of one fit on the GPU. The parameters are resident there, as are as many strata of cells as fit."""

import logging
from collections.abc import Sequence

import numpy as np
import torch

from wordlore.errors import WordloreError
from wordlore.formatting import format_size
from wordlore.training.backends.gpu import device
from wordlore.training.backends.gpu.kernel import train_stratum
from wordlore.training.backends.gpu.launches import BLOCK_FIELDS, Launches, Shape, compute_span
from wordlore.training.grid import Stripe
from wordlore.training.parameters import Parameters, pad_dim
from wordlore.training.schedule import EpochTotals, FractionCallback, Schedule

_log = logging.getLogger(__name__)
# Launches are asynchronous. Synchronizing after this total block length keeps progress accurate and Ctrl-C responsive.
_MAX_QUEUED_LENGTH = 1 << 28


class GpuEngine:
    """Trains on the GPU. `max_shape` overrides the device's default launch shape."""

    def __init__(self, schedule: Schedule, stripes: Sequence[Stripe], max_shape: Shape | None = None) -> None:
        self._schedule = schedule
        self._device = torch.device("cpu" if device.is_interpreter_enabled() else "cuda")
        self.launches = Launches(schedule, stripes, max_shape or device.get_max_launch_shape(schedule.fit.dim))
        self._device_parameters: list[torch.Tensor] = []

    def load(self, parameters: Parameters) -> None:
        if not self._device_parameters:
            try:
                self._allocate_buffers(parameters)
            except torch.OutOfMemoryError as error:
                raise WordloreError(
                    "The GPU ran out of memory that was free a moment before. Check its processes with nvidia-smi."
                ) from error
        self._host_parameters = parameters
        for tensor, array in zip(self._device_parameters, parameters, strict=True):
            tensor.copy_(torch.from_numpy(array))

    def get_parameters(self) -> Parameters:
        """Copy the parameters into the host arrays that were loaded, so the host never holds two sets."""
        for tensor, array in zip(self._device_parameters, self._host_parameters, strict=True):
            torch.from_numpy(array).copy_(tensor)
        return self._host_parameters

    def _allocate_buffers(self, parameters: Parameters) -> None:
        """Allocate device memory. The first `resident_strata` strata have dedicated buffers. The rest share one."""
        schedule, lengths = self._schedule, self.launches.stratum_lengths
        max_length, ends = int(lengths.max()), np.cumsum(lengths)
        fixed_bytes = parameters.nbytes + 8 * (BLOCK_FIELDS * schedule.size**2 + 2 * len(schedule.loss_table))
        fixed_bytes += schedule.log_factors.nbytes
        free_bytes = device.get_free_memory()
        device.require_memory(free_bytes, fixed_bytes + 2 * max_length, "The parameters and one stratum of cells")
        capacity = (free_bytes - fixed_bytes) // 2
        self.resident_strata = (
            schedule.size if ends[-1] <= capacity else int(np.searchsorted(ends, capacity - max_length, "right"))
        )
        self._starts = (ends - lengths)[np.minimum(np.arange(schedule.size), self.resident_strata)]
        self._transferred: set[int] = set()
        if self.resident_strata < schedule.size:
            streamed = format_size(2 * lengths[self.resident_strata :].sum())
            _log.info("The GPU can't hold all cells, so %s of them are sent to it in each epoch.", streamed)

        self._cells = torch.empty(int((self._starts + lengths).max()), dtype=torch.int16, device=self._device)
        self._staging = torch.empty(max_length, dtype=torch.int16, pin_memory=self._device.type == "cuda")
        tables = (
            self.launches.build_block_table(self._starts),
            schedule.sampling.visit_rates,
            schedule.loss_table,
            schedule.log_factors,
        )
        self._blocks, *self._tables = (torch.tensor(table.ravel(), device=self._device) for table in tables)
        self._device_parameters = [
            torch.empty(array.shape, dtype=torch.float32, device=self._device) for array in parameters
        ]

    def _send_stratum(self, stratum: int) -> None:
        """Copy `stratum` to the device. Staging overlaps with the previous launch, and the copy is synchronous."""
        start, total = int(self._starts[stratum]), int(self.launches.stratum_lengths[stratum])
        np.concatenate(self.launches.get_blocks(stratum), out=self._staging.numpy().view(np.uint16)[:total])
        self._cells[start : start + total].copy_(self._staging[:total])
        if stratum < self.resident_strata:
            self._transferred.add(stratum)

    def run_epoch(self, epoch: int, on_progress: FractionCallback) -> EpochTotals:
        schedule, fit, launches = self._schedule, self._schedule.fit, self.launches
        (rows, bias_and_accumulator), chunk_stride = self._device_parameters, launches.compute_chunk_stride(epoch)
        epoch_totals, queued = torch.zeros(2, dtype=torch.float64, device=self._device), 0
        for stratum in np.flatnonzero(launches.stratum_lengths).tolist():
            if stratum not in self._transferred:
                self._send_stratum(stratum)
            rate_fraction = schedule.get_rate_fraction(epoch, stratum)
            train_stratum[int(launches.programs[stratum].max()), schedule.size](
                *(self._cells, self._blocks, rows, bias_and_accumulator, *self._tables, epoch_totals),
                *(rows.shape[2], stratum, epoch, chunk_stride),
                *map(float, (fit.learning_rate * rate_fraction, rate_fraction, fit.decay, fit.epsilon, fit.damping)),
                ZERO_WEIGHT=float(fit.zero_weight),
                STRIDE=pad_dim(fit.dim),
                SPAN=compute_span(fit.dim),
                PAIRS=launches.shape.pairs,
                num_warps=launches.shape.warps,
                maxnreg=device.MAX_REGISTERS,
                enable_fp_fusion=True,
            )
            queued += int(launches.stratum_lengths[stratum])
            if queued > _MAX_QUEUED_LENGTH:
                epoch_totals.cpu()
                queued = 0
            on_progress(stratum / schedule.size)
        loss, updates = epoch_totals.tolist()
        return EpochTotals(loss, int(updates))
