"""The default model with the shipped calibration, which needs no training, as a new system."""

from pathlib import Path

from svnorm.errors import InputError
from svnorm.evaluation.shipped import shipped_calibration
from svnorm.io.archive import Output
from svnorm.io.calibration import write_calibration
from svnorm.io.models import write_models
from svnorm.io.networks import write_network
from svnorm.methods.layout import Folder
from svnorm.system.adapting import adapt_system
from svnorm.system.comparing import calibrated_chain
from svnorm.system.description import Description, Part
from svnorm.system.extractors.neural import MODEL
from svnorm.system.folder import System
from svnorm.system.layout import CALIBRATION
from svnorm.system.manifest import Manifest, commit_manifest, joint_id, read_content_ids
from svnorm.system.recovery import recover_directory
from svnorm.system.replacement import is_occupied, stage_system
from svnorm.system.staging import lock_directory


def new_system(folder: Path, model: Path, background: Path | None, channel: int | None, threads: int = 1) -> None:
    _check_unoccupied(folder)
    embedder, pool = calibrated_chain(model)
    with stage_system(folder) as staged:
        subsystem = Folder(staged.path / "subsystem1")
        write_network(Output(subsystem.path / MODEL), embedder.network)
        write_models(Output(subsystem["pool"]), [pool])
        write_calibration(Output(staged.path / CALIBRATION), shipped_calibration(0))
        extractor, back_end = Part("neural", {"network": embedder.network.id}), Part(pool.kind, {}, pool.space)
        description = Description(extractor, [], back_end, Part("models", {"size": 0}), Part("none"))
        system_id = joint_id([subsystem.path / MODEL, subsystem["pool"]])
        commit_manifest(staged.path, Manifest(system_id, "", [description], read_content_ids(staged.path), []))
        if background:
            adapt_system(System(staged.path), background, channel, threads)
        with lock_directory(folder):
            _check_unoccupied(folder)
            recover_directory(folder)
            staged.commit(folder)


def _check_unoccupied(directory: Path) -> None:
    if is_occupied(directory):
        raise InputError(f"{directory} exists already. Name a new folder, or use svnorm adapt-system on a system.")
