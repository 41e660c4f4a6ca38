"""The types that the runners share. A run is a list of calls, through which state is carried.

A call is given an array for each input, and gives one for each output.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Calls: TypeAlias = Sequence[Sequence[npt.ArrayLike]]
Results: TypeAlias = list[list[Array]]
