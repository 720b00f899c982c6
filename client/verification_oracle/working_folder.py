"""The files that an agent may name."""

from pathlib import Path

from verification_oracle.errors import BadRequest


def within_working_folder(name: str) -> Path:
    """The path that an agent named, unless it leads out of the working folder, by a link or otherwise."""
    try:
        path = Path(name).resolve()
    except (RuntimeError, ValueError):  # A loop of links, or a NUL.
        raise BadRequest(f"There is no file or folder {name!r}.") from None
    if not path.is_relative_to(Path.cwd().resolve()):
        raise BadRequest(f"{name} is outside the working folder. Put the answer under it.")
    if not (path.is_file() or path.is_dir()):
        raise BadRequest(f"There is no file or folder {name}.")
    return path
