"""How one kind of object is written into a saved model, and read back."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Part:
    """A class, and the fields that are stored of it. Its constructor takes them by name."""

    kind: type
    fields: str
    """Their names, with spaces between them. One that is added later needs a default, which older models then get."""

    def write(self, value: Any) -> dict[str, Any]:
        return {name: getattr(value, name) for name in self.fields.split()}

    def read(self, stored: dict[str, Any]) -> Any:
        return self.kind(**{name: stored[name] for name in self.fields.split() if name in stored})
