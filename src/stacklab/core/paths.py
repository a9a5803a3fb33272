"""Where the shipped config files are, and the checks on paths that a user typed."""

from pathlib import Path

from stacklab.core.errors import StacklabError, suggestion

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries conf/ inside the package; a clone has it beside src/.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parents[1] / "conf"


def existing_file(path: str | Path, key: str) -> Path:
    """The absolute path of a file that must exist. `key` is the setting or argument that named it."""
    file = Path(path).expanduser()
    if file.is_file():
        return file.resolve()
    if file.is_dir():
        raise StacklabError(f"{key}: '{path}' is a folder, not a file.")
    neighbours = sorted(file.parent.glob(f"*{file.suffix}")) if file.parent.is_dir() else []
    raise StacklabError(f"{key}: there is no file '{path}'. {suggestion(file, neighbours)}".strip())


def config_folder(config_dir: str | None) -> Path | None:
    """The absolute path of what `--config-dir` names, if it was given."""
    if config_dir is None:
        return None
    if not Path(config_dir).expanduser().is_dir():
        raise StacklabError(f"--config-dir: there is no folder '{config_dir}'.")
    return Path(config_dir).expanduser().resolve()
