import json
from dataclasses import replace

import chess
import cv2
import numpy as np
import pytest
import torch
from boardcast.game.errors import BoardcastError
from boardcast.game.reading import board_of
from boardcast.models.networks.vision import FinderNetwork, ReaderNetwork
from boardcast.models.runtime import open_network
from boardcast.models.synthetic.render.scene_sampler import SceneSampler
from boardcast.models.training import trainer
from boardcast.models.training.augmentation import GAMMA, add_camera_faults
from boardcast.models.training.checkpoints import same_options
from boardcast.models.training.objectives import FINDER, READER, predict
from boardcast.models.training.photo_sampler import PhotoSampler
from boardcast.models.training.scene_batch import render_scenes
from boardcast.models.training.trainer import VisionTrainer, VisionTrainingConfig


@pytest.fixture(scope="module")
def scenes():
    return render_scenes(SceneSampler(5), 4)


@pytest.fixture
def photos(scenes, tmp_path):
    """The scenes as labelled photos, with White on each side in turn, and the last one mirrored."""
    lines = []
    for turns, (light, corners, classes, _) in enumerate(zip(*scenes, strict=True)):
        image = (light.clamp(0, 1) ** (1 / GAMMA) * 255).byte().permute(1, 2, 0).numpy()[..., ::-1]
        named = np.roll(corners.numpy(), -turns, 0)
        if turns == 3:
            image, named = image[:, ::-1], named * [-1, 1] + [image.shape[1], 0]
        cv2.imwrite(tmp_path / f"{turns}.png", np.ascontiguousarray(image))
        placement = board_of(np.rot90(classes.numpy().reshape(8, 8), turns).ravel()).board_fen()
        corners = dict(zip(["a8", "h8", "h1", "a1"], named.tolist(), strict=True))
        lines.append(json.dumps({"image": f"{turns}.png", "corners": corners, "placement": placement}))
    (tmp_path / "labels.jsonl").write_text("\r\n\r\n".join(lines), "utf-8-sig")
    return tmp_path


@pytest.mark.parametrize(("objective", "most_wrong"), [(READER, 0.15), (FINDER, 0.03)])
def test_the_shipped_network_agrees_with_its_targets(objective, most_wrong, scenes, photos):
    torch.manual_seed(0)
    network = objective.network.load()
    source = PhotoSampler([photos])
    for batch in (scenes, *(source.batch(3, objective.max_zoom, torch.device("cpu")) for _ in range(3))):
        inputs, targets = objective.task(batch._replace(images=add_camera_faults(batch.images)))
        with torch.no_grad():
            assert objective.errors(predict(network, inputs), targets).float().mean() < most_wrong


def test_training_writes_a_network_that_runs_and_names_no_folder(photos, tmp_path):
    path = VisionTrainer(FINDER, VisionTrainingConfig(steps=2, batch=1, rate=0.05, photos=(photos,)), tmp_path).run()
    trained = FinderNetwork.load(path)
    assert not torch.equal(trained.head.weight, FinderNetwork.load().head.weight)
    (frame,) = trained.example()
    (maps,) = open_network(path).run(None, {"frame": frame.numpy()})
    torch.testing.assert_close(torch.from_numpy(maps), trained(frame).detach(), atol=1e-3, rtol=1e-3)
    assert b"site-packages" not in path.read_bytes()
    assert not path.with_suffix(".checkpoint").exists()


def test_a_run_ends_with_its_weights_saved_when_the_time_is_up(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "render_scenes", lambda *_: scenes._make(part[:2] for part in scenes))
    monkeypatch.setattr(ReaderNetwork, "save", lambda _, path: path.touch())
    run = VisionTrainer(READER, VisionTrainingConfig(steps=50, batch=2), tmp_path)
    assert run.run(seconds=0.01).exists()
    assert run.step < 50


def test_an_interrupted_run_resumes_and_a_seed_repeats(scenes, tmp_path, monkeypatch):
    def interrupted_run(out):
        batches = [scenes._make(part[:2] for part in scenes)]

        def one_batch_then_ctrl_c(*_):
            if not batches:
                raise KeyboardInterrupt
            return batches.pop()

        monkeypatch.setattr(trainer, "render_scenes", one_batch_then_ctrl_c)
        out.mkdir()
        with pytest.raises(KeyboardInterrupt):
            VisionTrainer(READER, config, out).run()
        return torch.load(out / "reader.checkpoint")["network"]["place"]

    config = VisionTrainingConfig(steps=3, batch=2, seed=7)
    first = interrupted_run(tmp_path / "a")
    second = interrupted_run(tmp_path / "b")
    assert torch.equal(first, second)
    assert not torch.equal(first, ReaderNetwork.load().place)
    assert VisionTrainer(READER, config, tmp_path / "a").step == 1
    with pytest.raises(BoardcastError, match="other options"):
        VisionTrainer(READER, replace(config, seed=8), tmp_path / "a")
    (tmp_path / "a" / "reader.checkpoint").write_bytes(b"half")
    with pytest.raises(BoardcastError, match="damaged"):
        VisionTrainer(READER, config, tmp_path / "a")


def test_a_checkpoints_options_are_compared_without_class_names():
    stored = "Stored(steps=3, course=Nested(width=0.7))"
    assert same_options(stored, "Config(steps=3, course=Inner(width=0.7))")
    assert not same_options(stored, "Config(steps=3, course=Inner(width=0.8))")


SQUARE = {"a8": [0, 0], "h8": [99, 0], "h1": [99, 99], "a1": [0, 99]}


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ({"corners": SQUARE}, "labels.jsonl:1: image"),
        ({"image": "a.jpg", "corners": SQUARE | {"h1": [0, 0]}}, "labels.jsonl:1: .* outline"),
        ({"image": "a.jpg", "corners": SQUARE, "placement": "8/8"}, "labels.jsonl:1: .*8 rows"),
        ({"image": "a.jpg", "corners": SQUARE, "placement": chess.STARTING_FEN}, "a.jpg: no such picture"),
        ({"image": "a.jpg", "corners": None}, "0 photos"),
    ],
)
def test_a_bad_label_is_named(label, cause, tmp_path):
    (tmp_path / "labels.jsonl").write_text(json.dumps(label))
    with pytest.raises(BoardcastError, match=cause):
        PhotoSampler([tmp_path])
