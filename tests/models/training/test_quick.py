import copy
import shutil

import numpy as np
import onnx
import pytest
import torch
from boardcast.game.errors import BoardcastError
from boardcast.models.runtime import WEIGHTS
from boardcast.models.training.networks.folded import Block
from boardcast.models.training.quick.distilling import Correction, Course
from boardcast.models.training.quick.making import Recipe, make_quick
from boardcast.models.training.quick.survey import Survey
from boardcast.models.training.quick.thinning import thin
from boardcast.models.training.quick.whole import Coding, whole_layer
from boardcast.models.vision.reader import open_reader
from onnx import numpy_helper
from torch import nn

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def surveyed(layer, x):
    seen = Survey(layer)
    seen.note(layer, (x,), layer(x))
    return seen


def convolution(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 3, padding=1).requires_grad_(False)


def test_thinning_drops_a_twin_and_a_silent_channel_at_next_to_no_cost():
    block, x = Block(convolution(8, 8), convolution(8, 8)), torch.randn(32, 8, 12, 12)
    block.first.weight[5], block.first.bias[5] = block.first.weight[2], block.first.bias[2]
    block.first.bias[0] = -100
    former = copy.deepcopy(block)
    thin(block, surveyed(block.second, block.inner(x)), 6)
    assert block.inner(x).shape[1] == 6
    wanted = former.second(former.inner(x))
    assert (block.second(block.inner(x)) - wanted).norm() < 0.03 * wanted.norm()


def test_rounding_in_turn_errs_less_than_rounding_each_weight_alone():
    layer, x = convolution(32, 8), torch.rand(32, 1, 12, 12) + 0.1 * torch.rand(32, 32, 12, 12)
    whole = whole_layer(layer, surveyed(layer, x), Coding(torch.ones(32)), Coding(torch.ones(8)))
    steps = whole.steps.view(-1, 1, 1, 1)
    ours, plain = (
        (nn.functional.conv2d(x, weight * steps, layer.bias, padding=1) - layer(x)).std((0, 2, 3)).mean()
        for weight in (whole.weight, (layer.weight / steps).round())
    )
    assert ours < plain / 2


def test_a_correction_starts_from_no_change_and_keeps_the_mean_answer():
    layer = convolution(4, 4)
    seen = surveyed(layer, torch.rand(8, 4, 12, 12))
    correction = Correction(layer, seen.mean, seen.covariance)
    assert all(map(torch.equal, correction(), (layer.weight, layer.bias)))
    nn.init.normal_(correction.change)
    weight, bias = correction()
    assert not torch.allclose(weight, layer.weight)
    assert torch.allclose(
        weight.flatten(1) @ seen.mean + bias, layer.weight.flatten(1) @ seen.mean + layer.bias, atol=1e-5
    )


@pytest.mark.parametrize("path", sorted(WEIGHTS.glob("reader-*.onnx")), ids=lambda path: path.name)
def test_no_pair_of_products_can_overflow_a_processor_without_vnni(path):
    arrays = [numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer]
    assert 2 * 255 * max(np.abs(one.astype(int)).max() for one in arrays if one.dtype == np.int8) < 2**15


def test_distilling_writes_a_smaller_reader_that_reads_much_as_its_teacher(tmp_path):
    outcome = make_quick(Recipe(views=2, course=Course(width=0.9, steps=1, batch=1)), tmp_path, CPU)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["reader-distilled.onnx", "reader.onnx"]
    assert outcome.path.stat().st_size < (WEIGHTS / "reader-int8.onnx").stat().st_size
    assert outcome.changed < outcome.squares / 4
    assert open_reader(tmp_path / "reader.onnx", precision="distilled").description == "distilled on the CPU"


def test_a_file_that_is_no_reader_is_refused_and_kept(tmp_path):
    shutil.copy(WEIGHTS / "search.onnx", tmp_path / "reader.onnx")
    with pytest.raises(BoardcastError, match="not a reader network"):
        make_quick(Recipe(views=2), tmp_path, CPU)
    assert (tmp_path / "reader.onnx").read_bytes() == (WEIGHTS / "search.onnx").read_bytes()
