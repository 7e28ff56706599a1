"""Fit the speech detector's weights. It needs PyTorch, and the recordings that docs/front-ends.md lists.

python -m fitting.speech_detector --music DIR SPEECH_DIR... > svnorm/frontend/speech/weights.json
"""

import json
import sys
from pathlib import Path

import click
import numpy as np
import torch

from fitting.scenes import UNSURE, make_scene, read_clips
from svnorm.frontend.speech.cues import measure_cues
from svnorm.frontend.speech.network import SPACINGS

CHANNELS, BATCH = 32, 32


class Network(torch.nn.Module):
    """The same layers as in svnorm/frontend/speech/network.py."""

    def __init__(self, cue_count):
        super().__init__()
        hidden = [torch.nn.Linear(3 * CHANNELS, CHANNELS) for _ in SPACINGS]
        self.layers = torch.nn.ModuleList([torch.nn.Linear(cue_count, CHANNELS), *hidden, torch.nn.Linear(CHANNELS, 3)])

    def forward(self, cues):
        first, *hidden, last = self.layers
        state = first(cues)
        for layer, spacing in zip(hidden, SPACINGS, strict=True):
            padded = torch.nn.functional.pad(state, (0, 0, spacing, spacing))
            context = torch.cat([padded[:, : -2 * spacing], state, padded[:, 2 * spacing :]], dim=2)
            state = state + layer(context).relu()
        return last(state)

    def as_json(self):
        matrices = [torch.vstack([layer.weight.T, layer.bias]).detach().double() for layer in self.layers]
        layers = [",\n".join(map(json.dumps, matrix.round(decimals=3).tolist())) for matrix in matrices]
        return "[[\n" + "\n], [\n".join(layers) + "\n]]"


def simulate(speech_dirs, music_dir, count):
    voices, music = [read_clips(folder) for folder in speech_dirs], read_clips(music_dir)
    scenes = (make_scene(np.random.default_rng(seed), voices, music) for seed in range(count))
    cues, truths = zip(*((measure_cues(samples), truth) for samples, truth in scenes), strict=True)
    return torch.from_numpy(np.stack(cues)), torch.from_numpy(np.stack(truths))


def train(cues, truths, epochs):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = Network(cues.shape[2])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, epochs * -(-len(cues) // BATCH))
    for epoch in range(1, epochs + 1):
        losses = []
        for batch in torch.randperm(len(cues)).split(BATCH):
            logits = network(cues[batch]).flatten(0, 1)
            loss = torch.nn.functional.cross_entropy(logits, truths[batch].flatten(), ignore_index=UNSURE)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch}: loss {np.mean(losses):.4f}", file=sys.stderr)
    return network


@click.command()
@click.option("--music", type=Path, required=True, help="A folder of music without singing.")
@click.option("--scenes", default=24000, help="Simulated recordings of 8 s.")
@click.option("--epochs", default=40)
@click.argument("speech_dirs", type=Path, nargs=-1, required=True)
def main(music, scenes, epochs, speech_dirs):
    """Each SPEECH_DIR holds clean speech, and is drawn from equally often."""
    print(train(*simulate(speech_dirs, music, scenes), epochs).as_json())


if __name__ == "__main__":
    main()
