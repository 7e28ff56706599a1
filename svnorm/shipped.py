"""The recipes and option files that come with svnorm, and where its default model is."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package, and a checkout beside it.
_SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent
RECIPES, CONF = _SHARE / "recipes", _SHARE / "conf"

MODEL_VARIABLE = "SVNORM_MODEL"
DEFAULT_MODEL = (
    "hf://csukuangfj/speaker-embedding-models@0743f301363dec56491a490f6d6cbc9d67f9a3bf"
    "/3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
DEFAULT_MODEL_SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"


def config_file(path: Path) -> Path:
    """Unless there is such a file, mfcc_sre02, mfcc_sre02.conf and conf/mfcc_sre02.conf name the shipped one."""
    shipped = CONF / f"{path.name.removesuffix('.conf')}.conf"
    return shipped if not path.exists() and str(path.parent) in (".", "conf") and shipped.is_file() else path
