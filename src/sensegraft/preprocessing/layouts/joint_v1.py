"""The `joint` layout of readers in format 1. Only `serialization/migrations.py` selects it."""

from sensegraft.preprocessing.layouts.base import SequenceLayout


class JointV1Layout(SequenceLayout):
    """The options share one question, and shared tokens attend to every option with full weight."""
