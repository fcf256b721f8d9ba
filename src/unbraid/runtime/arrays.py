"""Names for the array types that appear in signatures."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]
