"""A list of interchangeable parts, each imported with its libraries only when it is used."""

from pkgutil import resolve_name
from typing import Generic, TypeVar

Part = TypeVar("Part")


class Registry(Generic[Part]):
    """`places` maps each part's name to "module:attribute" within `package`."""

    def __init__(self, package: str, places: dict[str, str]) -> None:
        self._package, self._places, self.names = package, places, tuple(places)

    def __getitem__(self, name: str) -> Part:
        return resolve_name(f"{self._package}.{self._places[name]}")
