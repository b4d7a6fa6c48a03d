"""The reader (what stands on each square?) and the finder (where is the board?)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...vision import finder
from ...vision.geometry import VIEW_HEIGHT, VIEW_WIDTH
from .layers import Attention, convolution
from .network import Network
from .resnet import resnet_stages, standardise

FINDER_STRIDE = 4


class ReaderNetwork(Network):
    """A rectified RGB view (0 to 1) to, for each of 64 squares:

    - `squares`: 13 class logits, a logit for being hidden, and the square's offset (x, y) from the grid;
    - `features`: what those 16 are a linear function of;
    - `local`: the square's look before it is compared with the others or told its place.
    """

    name = "reader"
    inputs = ("view",)
    outputs = ("squares", "features", "local")

    def __init__(self, *, imagenet: bool = False) -> None:
        super().__init__()
        self.trunk = nn.Sequential(*resnet_stages(imagenet=imagenet))
        # Tall pieces lean away from the camera, so a square looks far up the view.
        self.reach = nn.Sequential(convolution(256, 96, 1), nn.ZeroPad2d((1, 1, 7, 1)), convolution(96, 256, (9, 3)))
        self.squares = convolution(256, 192, 4, stride=2)
        self.place = nn.Parameter(torch.randn(64, 192) * 0.02)
        self.compare = nn.Sequential(
            Attention(192, 6, 512), Attention(192, 6, 512), nn.LayerNorm(192), nn.Linear(192, 16)
        )

    def example(self) -> tuple[Tensor, ...]:
        return (torch.rand(1, 3, VIEW_HEIGHT, VIEW_WIDTH),)

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.interpret(self.look(view))

    def look(self, view: Tensor) -> Tensor:
        """The trunk's map, two cells to a square: most of the work."""
        return self.trunk(standardise(view))

    def interpret(self, looks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        local = self.squares((looks + self.reach(looks))[:, :, 4:22, 1:19]).flatten(2).transpose(1, 2)
        *layers, head = self.compare
        features = local + self.place
        for layer in layers:
            features = layer(features)
        return head(features), features, local


class FinderNetwork(Network):
    """An RGB frame (0 to 1) to two logit maps at a quarter of its size: playing areas, and their corners."""

    name = "finder"
    inputs = ("frame",)
    outputs = ("maps",)

    def __init__(self, *, imagenet: bool = False) -> None:
        super().__init__()
        *fine, middle, coarse = resnet_stages(imagenet=imagenet)
        self.fine = nn.Sequential(*fine)
        self.middle = middle
        self.coarse = nn.Sequential(coarse, convolution(256, 128, 1))
        self.context = nn.ModuleList(convolution(128, 128, padding=step, dilation=step) for step in (2, 4, 1))
        self.up_middle = convolution(256, 64, padding=1)
        self.up_fine = convolution(128, 32, padding=1)
        self.head = nn.Conv2d(32, 2, 3, padding=1)

    def example(self) -> tuple[Tensor, ...]:
        return (torch.rand(1, 3, finder.HEIGHT, finder.WIDTH),)

    def forward(self, frame: Tensor) -> Tensor:
        fine = self.fine(standardise(frame))
        middle = self.middle(fine)
        x = self.coarse(middle)
        for block in self.context:
            x = x + block(x)
        for skip, block in ((middle, self.up_middle), (fine, self.up_fine)):
            x = block(torch.cat([functional.interpolate(x, skip.shape[2:], mode="bilinear"), skip], 1))
        return self.head(x)
