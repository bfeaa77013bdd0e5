"""Layouts: the token order, positions and attention mask of a question. docs/architecture.md has an example of each."""

from sensegraft.enums import Layout
from sensegraft.preprocessing.layouts.base import SequenceLayout
from sensegraft.preprocessing.layouts.joint import JointLayout
from sensegraft.preprocessing.layouts.joint_v1 import JointV1Layout
from sensegraft.preprocessing.layouts.pair import PairLayout
from sensegraft.preprocessing.layouts.shared import SharedLayout

LAYOUTS: dict[str, type[SequenceLayout]] = {
    Layout.PAIR: PairLayout,
    Layout.JOINT: JointLayout,
    Layout.SHARED: SharedLayout,
    "joint-v1": JointV1Layout,
}
