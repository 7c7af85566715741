"""The tutorial's git repository: an example simulator, and a history in which three bugs come and go."""

from scenarios.example._repository import write_example

__all__ = ["write_example"]
