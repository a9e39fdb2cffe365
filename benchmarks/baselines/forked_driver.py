"""A driver that Dakota forks for each evaluation: python forked_driver.py MODEL_FOLDER ..."""

import os
import sys

import numpy as np
from torch_ensemble import Ensemble

from heatuq.driver.interfacing import import_interfacing

interfacing = import_interfacing(os.environ.get("HEATUQ_TEST_DAKOTA"))
parameters, results = interfacing.read_parameters_file(*sys.argv[-2:])
point = {name: np.array([parameters[name]]) for name in parameters.descriptors}
results["chf"].function = float(
    Ensemble(sys.argv[1])(point | {"heated_length": np.array([1.5])})[0]
)
results.write()
